package maven

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/diag"
)

const defaultRepositoryVariable = "DEFAULT_ARTIFACT_REPOSITORY"

// defaultsClasses are where Spark names its two default repositories, newest
// release first: the start of a jar's name, and a class in that jar.
var defaultsClasses = [][2]string{
	{"spark-common-utils_", "org/apache/spark/util/MavenUtils$.class"},
	{"spark-core_", "org/apache/spark/deploy/SparkSubmitUtils$.class"},
}

// SparkJars are the jars of a Spark that is not installed on this machine.
type SparkJars interface {
	// String says where they are.
	String() string
	// Read returns the jar whose name starts with prefix, or fs.ErrNotExist.
	Read(prefix string) ([]byte, error)
}

// lacksDefaults reports whether stock would ask repositories that are unknown here.
func (s *store) lacksDefaults() bool {
	_, replaced := s.system.host.Vars[defaultRepositoryVariable]
	return s.settings == nil && s.system.host.Home == "" && !replaced && s.defaults == nil
}

// defaultRepositories returns the addresses that are compiled into Spark, which a
// vendor may have changed.
func (s *store) defaultRepositories() ([]string, error) {
	host := s.system.host
	if address, ok := host.Vars[defaultRepositoryVariable]; ok {
		return []string{address}, nil
	}
	if host.Home == "" {
		return s.defaults, nil
	}
	for _, at := range defaultsClasses {
		if addresses := installedURLs(host.Jar(at[0]), at[1]); len(addresses) == 2 {
			return addresses, nil
		}
	}
	return nil, diag.Refuse("the jars in %s do not name the default repositories", host.JarsDir())
}

// defaultsOf reads the default repositories from jars, once for each place and release.
func (s *store) defaultsOf(jars SparkJars) ([]string, error) {
	key := sha256.Sum256([]byte(s.system.host.Version + " " + jars.String()))
	path := filepath.Join(s.cacheDir, "defaults", fmt.Sprintf("%x", key))
	saved, _ := os.ReadFile(path)
	if addresses := strings.Fields(string(saved)); len(addresses) == 2 {
		return addresses, nil
	}
	for _, at := range defaultsClasses {
		content, err := jars.Read(at[0])
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		jar, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			return nil, err
		}
		if addresses := urlConstants(jar, at[1]); len(addresses) == 2 {
			keep(path, []byte(strings.Join(addresses, "\n")))
			return addresses, nil
		}
	}
	return nil, errors.New("no jar there names them")
}

// installedURLs is urlConstants for a jar on this machine.
func installedURLs(path, class string) []string {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return nil
	}
	defer jar.Close()
	return urlConstants(jar, class)
}

// urlConstants returns the strings of a class that are URLs, in order. In a
// class file a string follows the byte 1 and its length in two bytes.
func urlConstants(jar fs.FS, class string) []string {
	code, _ := fs.ReadFile(jar, class)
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
