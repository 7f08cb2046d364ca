package manifest

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/java/uri"
)

// UploadPathKey names the folder that local dependencies are copied to.
const UploadPathKey = "spark.kubernetes.file.upload.path"

// An Upload is a local file or folder that the driver will fetch.
type Upload struct {
	// Source is an absolute path.
	Source string
	// Dir is a new folder under the upload path, for this file alone.
	Dir string
}

// Target is where the copy goes.
func (u Upload) Target() string { return u.Dir + "/" + filepath.Base(u.Source) }

var dependencyKeys = []string{"spark.jars", "spark.files", archivesKey, "spark.submit.pyFiles"}

const archivesKey = "spark.archives"

func (b *builder) isLocal(resource string) bool {
	return resource != noResource && uri.Resolve(b.Host.Dir, resource).Scheme == "file"
}

// dependencies points the driver at the copies, which stock lists first.
func (b *builder) dependencies() error {
	for _, key := range dependencyKeys {
		var copies, remote []string
		for _, resource := range b.conf.List(key) {
			if !b.isLocal(resource) {
				remote = append(remote, resource)
				continue
			}
			target, err := b.upload(resource)
			if err != nil {
				return err
			}
			if key == archivesKey {
				target = archiveURI(target, uri.Resolve(b.Host.Dir, resource))
			}
			copies = append(copies, target)
		}
		if len(copies) > 0 {
			b.properties[key] = strings.Join(append(copies, remote...), ",")
		}
	}
	return nil
}

// archiveURI keeps the alias, which stock drops from the other dependencies.
// It also escapes the name and leaves out an empty authority.
func archiveURI(target string, source uri.URI) string {
	dir, name := filepath.Split(target)
	escaped := uri.New("", "", name, false)
	if source.HasFragment() {
		escaped = escaped.WithFragment(source.Fragment())
	}
	return strings.Replace(dir, ":///", ":/", 1) + escaped.String()
}

// Failed words an error as stock does.
func (u Upload) Failed(cause error) error {
	return fmt.Errorf("Uploading file %s failed... %w", u.Source, cause)
}

// upload plans the copy of a local resource and returns where it will be.
func (b *builder) upload(resource string) (string, error) {
	source := b.Host.Abs(uri.Resolve(b.Host.Dir, resource).Path())
	root, ok := b.conf.Lookup(UploadPathKey)
	if !ok {
		return "", diag.Hint(errors.New("Please specify "+UploadPathKey+" property."),
			"%s is read as a file on this machine; if it is in the image, write local://%[1]s", source)
	}
	upload := Upload{Source: source, Dir: root + "/spark-upload-" + uuid.NewString()}
	b.Uploads = append(b.Uploads, upload)
	return upload.Target(), nil
}
