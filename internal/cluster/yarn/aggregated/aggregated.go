// Package aggregated reads the files into which a NodeManager gathers the logs
// of an application's containers. Both of Hadoop's formats, TFile and IFile,
// keep their index at the end, and compress their parts one by one.
//
// Logs are streamed. Only an index is held in memory, and its size is limited.
package aggregated

import (
	"bufio"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
)

// maxIndex bounds an index, in bytes. That of a TFile has at most some 15 bytes for each container.
const maxIndex = 1 << 20

var errCorrupt = errors.New("not an aggregated log, or not a finished one")

// A File is one node's aggregated logs.
type File struct {
	Size int64
	// Open reads a range, which lies within the file.
	Open func(offset, length int64) (io.ReadCloser, error)
}

// A Visitor is given one log, such as stderr. It need not read the content.
type Visitor func(name string, size int64, content io.Reader) error

// Walk visits the logs of a container, in the file's order.
func (f File) Walk(container string, visit Visitor) error {
	trailer, err := f.read(f.Size-trailerSize, trailerSize)
	if err != nil {
		return err
	}
	if string(trailer[trailerSize-len(tfileMagic):]) == tfileMagic {
		return f.walkTFile(trailer, container, visit)
	}
	return f.walkIFile(trailer, container, visit)
}

// trailerSize covers the fixed end of either format.
const trailerSize = max(tfileTrailerSize, ifileTrailerSize)

// A region is a compressed part of the file.
type region struct {
	offset, length int64
	compression    string
}

// stream passes a region's content to read.
func (f File) stream(r region, read func(*bufio.Reader) error) error {
	if r.offset < 0 || r.length < 0 || r.length > f.Size-r.offset {
		return errCorrupt
	}
	stored, err := f.Open(r.offset, r.length)
	if err != nil {
		return err
	}
	defer stored.Close()
	var content io.Reader = stored
	switch r.compression {
	case "none":
	case "gz": // In spite of its name.
		if content, err = zlib.NewReader(stored); err != nil {
			return err
		}
	default:
		return fmt.Errorf("the compression %q is not built in", r.compression)
	}
	return read(bufio.NewReader(content))
}

// load returns the content of a region that holds an index.
func (f File) load(r region) (content []byte, err error) {
	err = f.stream(r, func(text *bufio.Reader) error {
		if content, err = io.ReadAll(io.LimitReader(text, maxIndex+1)); len(content) > maxIndex {
			return fmt.Errorf("an index is larger than the limit of %d MiB", maxIndex>>20)
		}
		return err
	})
	return content, err
}

func (f File) read(offset, length int64) ([]byte, error) {
	content, err := f.load(region{offset, length, "none"})
	if err == nil && int64(len(content)) != length {
		err = io.ErrUnexpectedEOF
	}
	return content, err
}
