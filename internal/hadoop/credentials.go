package hadoop

import (
	"bytes"
	"errors"
	"maps"
	"math/bits"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// Token is a delegation token.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

// TokenOf reads a TokenProto.
func TokenOf(message wire.Fields) Token {
	return Token{message.Bytes(1), message.Bytes(2), message.Text(3), message.Text(4)}
}

// Credentials are tokens and secret keys by alias. The zero value is empty.
type Credentials struct {
	Tokens  map[string]Token
	Secrets map[string][]byte
}

// With returns a copy that also holds the tokens, each under its service.
func (c Credentials) With(tokens ...Token) Credentials {
	all := map[string]Token{}
	maps.Copy(all, c.Tokens)
	for _, token := range tokens {
		all[token.Service] = token
	}
	return Credentials{all, c.Secrets}
}

// A token file starts with its magic and then one of two formats.
const (
	writableTokens = "HDTS\x00"
	protobufTokens = "HDTS\x01"
)

// Bytes encodes the credentials as a token storage file.
func (c Credentials) Bytes() []byte {
	out := appendVInt([]byte(writableTokens), len(c.Tokens))
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		token := c.Tokens[alias]
		for _, field := range []string{alias, string(token.Identifier), string(token.Password), token.Kind, token.Service} {
			out = appendText(out, field)
		}
	}
	out = appendVInt(out, len(c.Secrets))
	for _, alias := range slices.Sorted(maps.Keys(c.Secrets)) {
		out = appendText(appendText(out, alias), string(c.Secrets[alias]))
	}
	return out
}

var errNotTokens = errors.New("not a Hadoop token file")

// ParseCredentials reads a token storage file.
func ParseCredentials(content []byte) (Credentials, error) {
	c := Credentials{map[string]Token{}, map[string][]byte{}}
	if rest, ok := bytes.CutPrefix(content, []byte(protobufTokens)); ok {
		message, _, whole := wire.CutDelimited(rest)
		fields := wire.Parse(message)
		for _, entry := range fields.Messages(1) {
			c.Tokens[entry.Text(1)] = TokenOf(entry.Message(2))
		}
		for _, entry := range fields.Messages(2) {
			c.Secrets[entry.Text(1)] = entry.Bytes(3)
		}
		if !whole || fields.Err() != nil {
			return Credentials{}, errNotTokens
		}
		return c, nil
	}
	rest, ok := bytes.CutPrefix(content, []byte(writableTokens))
	r := &writableReader{rest: rest, broken: !ok}
	for n := r.vInt(); n > 0 && !r.broken; n-- {
		alias := string(r.text())
		c.Tokens[alias] = Token{r.text(), r.text(), string(r.text()), string(r.text())}
	}
	for n := r.vInt(); n > 0 && !r.broken; n-- {
		alias := string(r.text())
		c.Secrets[alias] = r.text()
	}
	if r.broken {
		return Credentials{}, errNotTokens
	}
	return c, nil
}

// appendVInt writes a count as WritableUtils does: up to 127 in one byte,
// else 0x90 less the number of bytes, and then those, big-endian.
func appendVInt(out []byte, n int) []byte {
	if n < 0x80 {
		return append(out, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	out = append(out, byte(0x90-size))
	for i := size - 1; i >= 0; i-- {
		out = append(out, byte(n>>(8*i)))
	}
	return out
}

func appendText(out []byte, text string) []byte { return append(appendVInt(out, len(text)), text...) }

type writableReader struct {
	rest   []byte
	broken bool
}

func (r *writableReader) take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.broken = true
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *writableReader) vInt() int {
	first := r.take(1)
	switch {
	case r.broken:
		return 0
	case first[0] < 0x80:
		return int(first[0])
	case first[0] < 0x8c || first[0] > 0x8f: // Negative, or past 32 bits.
		r.broken = true
		return 0
	}
	n := 0
	for _, b := range r.take(0x90 - int(first[0])) {
		n = n<<8 | int(b)
	}
	return n
}

func (r *writableReader) text() []byte { return r.take(r.vInt()) }
