package javaser

import (
	"fmt"
	"io"
)

// A cursor reads big-endian data. After the first error it yields zeros, so
// that a parser checks once, and in each loop.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) fail(format string, a ...any) {
	if c.err == nil {
		c.rest, c.err = nil, fmt.Errorf(format, a...)
	}
}

func (c *cursor) bytes(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.fail("%w", io.ErrUnexpectedEOF)
		return nil
	}
	b := c.rest[:n:n]
	c.rest = c.rest[n:]
	return b
}

// number reads an unsigned number of size bytes.
func (c *cursor) number(size uint64) (n uint64) {
	for _, b := range c.bytes(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

// text reads a string whose length takes size bytes.
func (c *cursor) text(size uint64) string {
	text, ok := fromModifiedUTF8(c.bytes(c.number(size)))
	if !ok {
		c.fail("malformed string")
	}
	return text
}

// times calls f n times, or until there is an error.
func (c *cursor) times(n uint64, f func()) {
	for ; n > 0 && c.err == nil; n-- {
		f()
	}
}
