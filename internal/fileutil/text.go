// Package fileutil reads a file as people save it, and writes one atomically or privately.
package fileutil

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTextSize is the largest file that ReadFile and ReadText accept.
const MaxTextSize = 16 << 20

// ReadText returns the text of a file in UTF-8, or in what its byte-order mark
// names. Recoded is true if the text differs from the file's bytes.
func ReadText(path string) (text string, recoded bool, err error) {
	return ReadTextContext(context.Background(), path)
}

// ReadTextContext is ReadText for a file that may keep its reader waiting. See ReadFile.
func ReadTextContext(ctx context.Context, path string) (text string, recoded bool, err error) {
	raw, err := ReadFile(ctx, path)
	if err != nil {
		return "", false, err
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
