package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/firesteel-spark/firesteel/internal/release"
)

// maxData is the most that a ConfigMap or a Secret can hold.
const maxData = 1 << 20

func (b *builder) readFile(path string) ([]byte, error) {
	file, err := os.Open(b.Host.Abs(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxData+1))
	if len(content) > maxData {
		return nil, fmt.Errorf("%s is larger than 1 MiB, the limit for a Kubernetes object", path)
	}
	return content, err
}

// readText reads a file for a ConfigMap. Where stock is not strict, bytes that
// are not UTF-8 become U+FFFD when the object is encoded.
func (b *builder) readText(path string) (string, error) {
	content, err := b.readFile(path)
	if err == nil && !utf8.Valid(content) && b.has(release.PodStrictText) {
		err = fmt.Errorf("%s is not UTF-8 text, so a ConfigMap cannot hold it", path)
	}
	return string(content), err
}

// filesIn lists the plain files of a folder by name, following links. As in
// stock, a folder that is not there has none.
func (b *builder) filesIn(dir string) []fs.FileInfo {
	if dir == "" {
		return nil
	}
	dir = b.Host.Abs(dir)
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	return files
}
