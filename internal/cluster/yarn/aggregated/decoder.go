package aggregated

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// maxText is what Java's writeUTF can write, with its length.
const maxText = 2 + 1<<16

// A decoder reads a TFile's numbers and texts. It yields zeros after its first
// error, so that a parser checks once, and in each loop.
type decoder struct {
	r   *bufio.Reader
	err error
}

func newDecoder(content []byte) *decoder {
	return &decoder{r: bufio.NewReaderSize(bytes.NewReader(content), 16)}
}

func (d *decoder) fail(err error) {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if d.err == nil {
		d.err = err
	}
}

// more reports whether anything is left.
func (d *decoder) more() bool {
	_, err := d.r.Peek(1)
	if !errors.Is(err, io.EOF) {
		d.fail(err)
	}
	return err == nil && d.err == nil
}

// shift appends count bytes to the right of a number.
func (d *decoder) shift(n, count int64) int64 {
	for range count {
		b, err := d.r.ReadByte()
		d.fail(err)
		n = n<<8 | int64(b)
	}
	if d.err != nil {
		return 0
	}
	return n
}

func (d *decoder) signedByte() int64 { return int64(int8(d.shift(0, 1))) }

// number reads TFile's own variable-length integer. The range of the first byte
// tells how many follow, and for up to three it holds the high bits too.
func (d *decoder) number() int64 {
	switch first := d.signedByte(); {
	case first >= -32:
		return first
	case first >= -72:
		return d.shift(first+52, 1)
	case first >= -104:
		return d.shift(first+88, 2)
	case first >= -120:
		return d.shift(first+112, 3)
	default:
		return d.shift(d.signedByte(), first+128)
	}
}

func (d *decoder) take(length int64) string {
	if length < 0 || length > maxText {
		d.fail(errCorrupt)
	}
	if d.err != nil {
		return ""
	}
	text := make([]byte, length)
	_, err := io.ReadFull(d.r, text)
	d.fail(err)
	return string(text)
}

func (d *decoder) text() string { return d.take(d.number()) }

// javaText reads what DataOutput.writeUTF wrote.
func (d *decoder) javaText() string { return d.take(d.shift(0, 2)) }

func (d *decoder) region(compression string) region {
	r := region{offset: d.number(), length: d.number(), compression: compression}
	d.number() // The length before compression.
	return r
}
