//go:build !linux

package fileutil

import (
	"context"
	"os"
)

// open holds a thread until a FIFO has a writer, since Go cannot poll a FIFO on macOS.
func open(_ context.Context, path string) (*os.File, error) { return os.Open(path) }
