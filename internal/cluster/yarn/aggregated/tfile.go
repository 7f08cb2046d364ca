package aggregated

import (
	"bufio"
	"encoding/binary"
	"io"
	"strconv"
)

// A TFile is data blocks, meta blocks, an index of the meta blocks, and a trailer:
// that index's offset, a version and the magic. One meta block lists the data
// blocks. These hold records, whose key is a container's name and whose value is
// its logs, each after its name and its length in decimal.
const (
	tfileMagic       = "\xd1\x11\xd3\x68\x91\xb5\xd7\xb6\x39\xdf\x41\x40\x92\xba\xe1\x50"
	tfileTrailerSize = 8 + 4 + 16
	blockListName    = "data:BCFile.index"
)

func (f File) walkTFile(trailer []byte, container string, visit Visitor) error {
	blocks, err := f.dataBlocks(int64(binary.BigEndian.Uint64(trailer[len(trailer)-tfileTrailerSize:])))
	if err != nil {
		return err
	}
	for _, block := range blocks {
		var found bool
		err := f.stream(block, func(records *bufio.Reader) (err error) {
			found, err = walkRecords(&decoder{r: records}, container, visit)
			return err
		})
		if found || err != nil {
			return err
		}
	}
	return nil
}

func (f File) dataBlocks(indexOffset int64) ([]region, error) {
	index, err := f.read(indexOffset, f.Size-tfileTrailerSize-indexOffset)
	if err != nil {
		return nil, err
	}
	d := newDecoder(index)
	for n := d.number(); n > 0 && d.err == nil; n-- {
		if name, list := d.text(), d.region(d.text()); name == blockListName && d.err == nil {
			return f.readBlockList(list)
		}
	}
	return nil, errCorrupt
}

func (f File) readBlockList(list region) (blocks []region, err error) {
	content, err := f.load(list)
	if err != nil {
		return nil, err
	}
	d := newDecoder(content)
	compression, end := d.text(), int64(0)
	for n := d.number(); n > 0 && d.err == nil; n-- {
		// Blocks that overlap could make a small file a long read.
		block := d.region(compression)
		if block.offset < end || block.length <= 0 || block.length > f.Size-block.offset {
			return nil, errCorrupt
		}
		blocks, end = append(blocks, block), block.offset+block.length
	}
	return blocks, d.err
}

// walkRecords reads one data block, and reports whether the container was in it.
func walkRecords(d *decoder, container string, visit Visitor) (bool, error) {
	for d.more() {
		key := newDecoder([]byte(d.text())).javaText()
		value := &chunkReader{d: d}
		if key == container && d.err == nil {
			return true, walkLogs(&decoder{r: bufio.NewReader(value)}, visit)
		}
		if _, err := io.Copy(io.Discard, value); err != nil {
			return false, err
		}
	}
	return false, d.err
}

func walkLogs(d *decoder, visit Visitor) error {
	for d.more() {
		name, digits := d.javaText(), d.javaText()
		size, err := strconv.ParseUint(digits, 10, 62)
		if err != nil || d.err != nil {
			d.fail(errCorrupt)
			break
		}
		content := &io.LimitedReader{R: d.r, N: int64(size)}
		if err := visit(name, int64(size), content); err != nil {
			return err
		}
		_, err = io.CopyN(io.Discard, content, content.N)
		d.fail(err)
	}
	return d.err
}

// A chunkReader reads a record's value. Each chunk follows its length, which is
// negative unless the chunk is the last.
type chunkReader struct {
	d    *decoder
	left int64
	last bool
}

func (c *chunkReader) Read(p []byte) (int, error) {
	for c.left == 0 && c.d.err == nil {
		if c.last {
			return 0, io.EOF
		}
		length := c.d.number()
		if c.left, c.last = max(length, -length), length >= 0; c.left < 0 {
			c.d.fail(errCorrupt)
		}
	}
	if c.d.err != nil {
		return 0, c.d.err
	}
	n, err := io.ReadAtLeast(c.d.r, p[:min(int64(len(p)), c.left)], min(len(p), 1))
	c.left -= int64(n)
	c.d.fail(err)
	return n, c.d.err
}
