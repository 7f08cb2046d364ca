// Package fileutil reads a file as people save it, and writes one atomically or privately.
package fileutil

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTextSize is the largest file that ReadText accepts.
const MaxTextSize = 16 << 20

// ReadText returns the text of a file in UTF-8, or in what its byte-order mark
// names. Recoded is true if the text differs from the file's bytes.
func ReadText(path string) (text string, recoded bool, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, MaxTextSize+1))
	if err != nil {
		return "", false, err
	}
	if len(raw) > MaxTextSize {
		return "", false, fmt.Errorf("%s: larger than the limit of %d MiB", path, MaxTextSize>>20)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return "", false, fmt.Errorf("%s: %w", path, err)
	}
	return string(decoded), string(decoded) != string(raw), nil
}

// IsRegular reports whether path is a regular file.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
