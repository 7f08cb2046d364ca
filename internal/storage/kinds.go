package storage

import (
	"slices"

	"github.com/firesteel-spark/firesteel/internal/diag"
)

// A kind is the file system of one scheme.
type kind struct {
	// classes are the values of fs.SCHEME.impl that the store stands in for.
	classes []string
	// connect only reads local files. It runs with FS.mu held.
	connect func(f *FS, root Path) (store, error)
	// tokenSetting is set for an object store. It returns the setting, if there
	// is one, under which stock would fetch a delegation token for it.
	tokenSetting func(f *FS, root Path) string
}

func kindOf(scheme string) (kind, bool) {
	const hadoopFS = "org.apache.hadoop.fs."
	switch scheme {
	case "file":
		return kind{classes: []string{hadoopFS + "LocalFileSystem", hadoopFS + "RawLocalFileSystem"}, connect: newLocal}, true
	case "hdfs":
		return kind{classes: []string{"org.apache.hadoop.hdfs.DistributedFileSystem"}, connect: newHDFS}, true
	case viewScheme:
		return kind{classes: []string{hadoopFS + "viewfs.ViewFileSystem"}, connect: newViewFS}, true
	case "s3a":
		return kind{classes: []string{hadoopFS + "s3a.S3AFileSystem"}, connect: func(f *FS, root Path) (store, error) {
			return newS3(f.host, f.conf, f.user, root)
		}, tokenSetting: func(f *FS, root Path) string {
			if key := (s3Settings{f.host, f.conf, root.Authority}).key("delegation.token.binding"); f.conf.Get(key, "") != "" {
				return key
			}
			return ""
		}}, true
	}
	return kind{}, false
}

// kindAt refuses a file system that is not built in, or that the site has replaced.
func (f *FS) kindAt(root Path) (kind, error) {
	k, ok := kindOf(root.Scheme)
	if !ok {
		return k, diag.Refuse("the file system %s: is not built in", root.Scheme)
	}
	key := "fs." + root.Scheme + ".impl"
	if class := f.conf.Get(key, ""); class != "" && !slices.Contains(k.classes, class) {
		return k, diag.Refuse("%s is %s", key, class)
	}
	return k, nil
}

func (f *FS) newStore(root Path) (store, error) {
	if _, err := f.umask(); err != nil {
		return nil, err
	}
	k, err := f.kindAt(root)
	if err != nil {
		return nil, err
	}
	return k.connect(f, root)
}

// CheckToken returns a *diag.NeedsJVM if stock would fetch a delegation token
// for p that Tokens cannot. Unlike Check, it needs no credentials for an object store.
func (f *FS) CheckToken(p Path) error {
	root := f.rootOf(p)
	switch k, err := f.kindAt(root); {
	case err != nil:
		return err
	case root.Scheme == viewScheme:
		_, err := f.tokenRoots(root)
		return err
	case k.tokenSetting == nil:
		return f.Check(p)
	default:
		if key := k.tokenSetting(f, root); key != "" {
			return diag.Refuse("%s asks for a delegation token for %s", key, root.Scheme+":")
		}
		return nil
	}
}

// IsObjectStore reports whether p is in a bucket, which has no permissions, no
// rename and no token that Tokens fetches.
func (f *FS) IsObjectStore(p Path) bool {
	k, _ := kindOf(f.rootOf(p).Scheme)
	return k.tokenSetting != nil
}
