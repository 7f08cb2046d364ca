package maven

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

var (
	errAbsent  = errors.New("not there")
	errDamaged = errors.New("damaged")
)

const metadataFile = "maven-metadata.xml"

// A place is a Maven repository.
type place interface {
	// address is a file's URL or path, without any credentials.
	address(path string) string
	// fetch hands a file to consume, perhaps more than once. The size is -1 if
	// it is unknown. With verify, a wrong checksum is an error at the end of body.
	fetch(ctx context.Context, path string, verify bool, consume func(body io.Reader, size int64) error) error
}

// listPlaces returns the repositories in the order in which stock asks them.
func listPlaces(host *env.Host, userHome, repositories string, web *web) ([]place, error) {
	addresses, err := defaultRepositories(host)
	if err != nil {
		return nil, err
	}
	if sparkconf.Trim(repositories) != "" {
		addresses = append(addresses, split(repositories, ",")...)
	}
	places := []place{folder(host.Abs(filepath.Join(userHome, ".m2", "repository")))}
	for n, address := range addresses {
		if slices.Contains(addresses[:n], address) {
			continue
		}
		switch u, err := url.Parse(sparkconf.Trim(address)); {
		case err != nil:
			// The address is left out, since it may hold a password that cannot be found.
			return nil, unsupported("the address of a repository is not a URL")
		case u.Scheme == "http" || u.Scheme == "https":
			places = append(places, &server{web: web, base: u})
		case u.Scheme == "file" && u.Host == "" && u.Opaque == "":
			places = append(places, folder(u.Path))
		default:
			return nil, unsupported("the repository %s is not an http, https or file URL", u.Redacted())
		}
	}
	return places, nil
}

// defaultRepositories reads the addresses that are compiled into the installed
// Spark, which a vendor may have changed. Without a Spark there are none.
func defaultRepositories(host *env.Host) ([]string, error) {
	if address, ok := host.Vars["DEFAULT_ARTIFACT_REPOSITORY"]; ok {
		return []string{address}, nil
	}
	if host.Home == "" {
		return nil, nil
	}
	for _, at := range [][2]string{
		{"spark-common-utils_", "org/apache/spark/util/MavenUtils$.class"},
		{"spark-core_", "org/apache/spark/deploy/SparkSubmitUtils$.class"},
	} {
		if addresses := urlConstants(host.Jar(at[0]), at[1]); len(addresses) == 2 {
			return addresses, nil
		}
	}
	return nil, unsupported("the jars in %s do not name the default repositories", host.JarsDir())
}

// urlConstants returns the strings of a class that are URLs, in order. In a
// class file a string follows the byte 1 and its length in two bytes.
func urlConstants(jar, class string) []string {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return nil
	}
	defer archive.Close()
	code, _ := fs.ReadFile(archive, class)
	var found []string
	for i := 3; i < len(code); i++ {
		end := i + int(code[i-1])
		if code[i-3] == 1 && code[i-2] == 0 && end <= len(code) &&
			(bytes.HasPrefix(code[i:end], []byte("https://")) || bytes.HasPrefix(code[i:end], []byte("http://"))) {
			found = append(found, string(code[i:end]))
		}
	}
	return found
}

// A folder is a repository on this machine. Its checksums are not verified,
// since `mvn install` leaves the old ones behind.
type folder string

func (f folder) address(path string) string { return filepath.Join(string(f), path) }

func (f folder) fetch(_ context.Context, path string, _ bool, consume func(io.Reader, int64) error) error {
	file, err := os.Open(f.address(path))
	// A home that cannot be entered, as in many containers, holds nothing.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return errAbsent
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return consume(file, sizeOf(file.Name()))
}

func fetchDocument(ctx context.Context, p place, path string, verify bool, consume func([]byte) error) error {
	return p.fetch(ctx, path, verify, func(body io.Reader, _ int64) error {
		document, err := io.ReadAll(io.LimitReader(body, maxDocument+1))
		if err != nil {
			return err
		}
		if len(document) > maxDocument {
			return fmt.Errorf("larger than %d MB", maxDocument>>20)
		}
		return consume(document)
	})
}

// listVersions reads a module's metadata, or failing that a folder's names. The
// checksum is not verified, since the two files change at different moments.
func listVersions(ctx context.Context, p place, m module) ([]string, error) {
	var versions []string
	err := fetchDocument(ctx, p, m.dir()+"/"+metadataFile, false, func(document []byte) error {
		metadata, err := parseXML(document)
		for _, version := range metadata.find("versioning", "versions").all("version") {
			versions = append(versions, strings.TrimSpace(version.text()))
		}
		return err
	})
	if _, local := p.(folder); local && err != nil {
		entries, _ := os.ReadDir(p.address(m.dir()))
		for _, entry := range entries {
			if entry.IsDir() {
				versions, err = append(versions, entry.Name()), nil
			}
		}
	}
	return versions, err
}
