package manifest

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// MaxData is the most that a ConfigMap or a Secret can hold.
const MaxData = 1 << 20

func (b *builder) readFile(path string) ([]byte, error) {
	content, err := fileutil.ReadFile(b.ctx, b.Host.Abs(path))
	if len(content) > MaxData {
		return nil, fmt.Errorf("%s is larger than 1 MiB, the limit for a Kubernetes object", path)
	}
	return content, err
}

// readText reads a file for a ConfigMap.
func (b *builder) readText(path string) (string, error) {
	content, err := b.readFile(path)
	if err != nil {
		return "", err
	}
	return b.asText(path, content)
}

// asText turns bytes that are not UTF-8 into U+FFFD, where stock is not strict.
func (b *builder) asText(name string, content []byte) (string, error) {
	if utf8.Valid(content) {
		return string(content), nil
	}
	if b.has(release.PodStrictText) {
		return "", fmt.Errorf("%s is not UTF-8 text, so a ConfigMap cannot hold it", name)
	}
	return string(bytes.Runes(content)), nil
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
