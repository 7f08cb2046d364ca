package fileutil

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// ReadFile returns the bytes of a file of at most MaxTextSize. It ends with
// ctx, even if the file is a FIFO that nobody writes, or on a mount that hangs.
func ReadFile(ctx context.Context, path string) ([]byte, error) {
	if ctx.Done() == nil {
		return readLimited(ctx, path)
	}
	type result struct {
		content []byte
		err     error
	}
	done := make(chan result, 1)
	go func() {
		content, err := readLimited(ctx, path)
		done <- result{content, err}
	}()
	select {
	case r := <-done:
		if r.err == nil || ctx.Err() == nil {
			return r.content, r.err
		}
	case <-ctx.Done():
	}
	return nil, &fs.PathError{Op: "read", Path: path, Err: context.Cause(ctx)}
}

func readLimited(ctx context.Context, path string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f, err := open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	// A read that was cancelled while it waited for a FIFO's writer must not consume the data.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { f.Close() })()
	content, err := io.ReadAll(io.LimitReader(f, MaxTextSize+1))
	if len(content) > MaxTextSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, MaxTextSize>>20)
	}
	return content, err
}

// List returns the names in a directory in the directory's own order, which is
// the order that a JVM sees.
func List(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}
