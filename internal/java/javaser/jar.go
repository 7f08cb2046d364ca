package javaser

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
)

// maxClassFile is many times the largest class that Spark has.
const maxClassFile = 16 << 20

// The sizes of a zip file's records, without their names and comments.
const (
	endRecordSize   = 22
	entryRecordSize = 46
	localRecordSize = 30
)

// A jar reads a few entries of a large zip file. archive/zip would first index
// all of its thousands, which takes as long as the rest of a submission.
type jar struct {
	*os.File
	inflater io.ReadCloser
}

func le16(b []byte) int64 { return int64(binary.LittleEndian.Uint16(b)) }
func le32(b []byte) int64 { return int64(binary.LittleEndian.Uint32(b)) }

// directory returns the central directory, which the file's last record locates.
func (j *jar) directory() (*bufio.Reader, error) {
	info, err := j.Stat()
	if err != nil {
		return nil, err
	}
	const longestComment = 1 << 16
	tail := make([]byte, min(info.Size(), endRecordSize+longestComment))
	if _, err := j.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
		return nil, err
	}
	at := bytes.LastIndex(tail, []byte("PK\x05\x06"))
	if at < 0 || len(tail)-at < endRecordSize {
		return nil, zip.ErrFormat
	}
	return bufio.NewReaderSize(io.NewSectionReader(j, le32(tail[at+16:]), le32(tail[at+12:])), 1<<16), nil
}

// each calls visit with every entry's name and its record in the directory.
// Both are valid only during the call.
func (j *jar) each(visit func(name, record []byte) error) error {
	directory, err := j.directory()
	for err == nil {
		var record []byte
		if record, err = directory.Peek(entryRecordSize); errors.Is(err, io.EOF) && len(record) == 0 {
			return nil
		} else if err != nil || string(record[:4]) != "PK\x01\x02" {
			return zip.ErrFormat
		}
		if record, err = directory.Peek(entryRecordSize + int(le16(record[28:]))); err != nil {
			return zip.ErrFormat
		}
		if err = visit(record[entryRecordSize:], record); err == nil {
			_, err = directory.Discard(len(record) + int(le16(record[30:])+le16(record[32:])))
		}
	}
	return err
}

// content returns the entry that a record of the directory describes.
func (j *jar) content(record []byte) ([]byte, error) {
	method, sum, packed, size, offset := le16(record[10:]), le32(record[16:]), le32(record[20:]), le32(record[24:]), le32(record[42:])
	local := make([]byte, localRecordSize)
	if _, err := j.ReadAt(local, offset); err != nil || size > maxClassFile {
		return nil, zip.ErrFormat
	}
	var r io.Reader = io.NewSectionReader(j, offset+localRecordSize+le16(local[26:])+le16(local[28:]), packed)
	if method == int64(zip.Deflate) {
		if j.inflater == nil {
			j.inflater = flate.NewReader(r)
		} else if err := j.inflater.(flate.Resetter).Reset(r, nil); err != nil {
			return nil, err
		}
		r = j.inflater
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil || int64(crc32.ChecksumIEEE(data)) != sum {
		return nil, zip.ErrChecksum
	}
	return data, nil
}
