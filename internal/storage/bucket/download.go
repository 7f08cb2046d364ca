package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// maxResumes limits how often one download goes on after a broken connection.
const maxResumes = 5

// Download reads a range of an object with the GET that get sends, to which it
// adds a header. If the connection breaks, it goes on where it was.
func Download(ctx context.Context, part Range, get func(http.Header) (*http.Response, error)) (io.ReadCloser, error) {
	d := &download{ctx: ctx, get: get, offset: part.Offset, end: -1}
	if part.Length > 0 {
		d.end = part.Offset + part.Length
	}
	if err := d.open(); err != nil {
		return nil, err
	}
	return d, nil
}

type download struct {
	ctx context.Context
	get func(http.Header) (*http.Response, error)
	// end is -1 for the object's own.
	offset, end int64
	etag        string
	resumes     int
	io.ReadCloser
}

func (d *download) open() error {
	header := http.Header{}
	if d.end >= 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-%d", d.offset, d.end-1))
	} else if d.offset > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
	}
	response, err := d.get(header)
	switch {
	case err != nil:
		return err
	case d.offset > 0 && response.StatusCode != http.StatusPartialContent:
		err = errors.New("the server does not serve a part of the object")
	case d.resumes > 0 && response.Header.Get("ETag") != d.etag:
		err = errors.New("the object changed while it was being read")
	default:
		d.ReadCloser, d.etag = response.Body, response.Header.Get("ETag")
		return nil
	}
	return errors.Join(err, response.Body.Close())
}

func (d *download) Read(p []byte) (int, error) {
	if d.offset == d.end {
		return 0, io.EOF
	} else if d.end >= 0 {
		p = p[:min(int64(len(p)), d.end-d.offset)]
	}
	n, err := d.ReadCloser.Read(p)
	d.offset += int64(n)
	if err == nil || err == io.EOF {
		return n, err
	}
	if d.ctx.Err() != nil || d.resumes == maxResumes {
		return n, cmp.Or(context.Cause(d.ctx), err)
	}
	d.resumes++
	_ = d.Close() // It is broken already.
	return n, d.open()
}

// ObjectOf describes an object by the reply to a HEAD.
func ObjectOf(key string, header http.Header) Object {
	// A server that leaves these out gives zeros.
	size, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	modified, _ := http.ParseTime(header.Get("Last-Modified"))
	return Object{key, size, modified}
}
