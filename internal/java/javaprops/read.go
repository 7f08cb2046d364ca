// Package javaprops reads and writes Java properties files in UTF-8.
//
// It has a parser of its own because Go's libraries differ from Java on empty
// keys, CRLF after a backslash and escaped surrogates, and tell no line numbers.
package javaprops

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// An Entry is one setting. Line is where it starts, counted from 1.
type Entry struct {
	Key, Value string
	Line       int
}

// A File is a properties file, in the order it was written.
type File struct {
	Path    string
	Text    string
	Entries []Entry
	// Recoded is true if the file is not plain UTF-8, so that Java, which knows
	// no byte-order mark, would read something else.
	Recoded bool
}

// Load reads a file. Errors name the file, and the line if there is one.
func Load(path string) (*File, error) {
	text, recoded, err := fileutil.ReadText(path)
	if err != nil {
		return nil, err
	}
	entries, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return &File{Path: path, Text: text, Entries: entries, Recoded: recoded}, nil
}

const spaces = " \t\f"

// Parse reads properties as java.util.Properties does. An error starts with
// the line number.
func Parse(text string) ([]Entry, error) {
	// Growing the slice would take several times its size in a file of very short lines.
	count := 0
	for range logicalLines(text) {
		count++
	}
	entries := make([]Entry, 0, count)
	for number, line := range logicalLines(text) {
		rawKey, rawValue := splitEntry(line)
		key, keyOK := unescape(rawKey)
		value, valueOK := unescape(rawValue)
		if !keyOK || !valueOK {
			return nil, fmt.Errorf(`%d: Malformed \uxxxx encoding: write a backslash as \\, or use / in a path`, number)
		}
		entries = append(entries, Entry{Key: key, Value: value, Line: number})
	}
	return entries, nil
}

// logicalLines drops comments and blank lines, and joins continued lines. It
// yields each with the number of its first line.
func logicalLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var joined strings.Builder
		number, start := 0, 0
		// The empty line at the end closes a continuation that the file leaves open.
		for line := range strings.SplitSeq(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")+"\n", "\n") {
			number++
			line = strings.TrimLeft(line, spaces)
			if joined.Len() == 0 {
				if line == "" || line[0] == '#' || line[0] == '!' {
					continue
				}
				start = number
			}
			if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
				joined.WriteString(line[:len(line)-1])
				continue
			}
			if !yield(start, joined.String()+line) {
				return
			}
			joined.Reset()
		}
	}
}

// splitEntry cuts a line at the first =, : or space that is not escaped.
func splitEntry(line string) (key, value string) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '=', ':', ' ', '\t', '\f':
			if value = strings.TrimLeft(line[i:], spaces); value != "" && (value[0] == '=' || value[0] == ':') {
				value = strings.TrimLeft(value[1:], spaces)
			}
			return line[:i], value
		}
	}
	return line, ""
}

// unescape reports false for a \u that four hexadecimal digits do not follow.
func unescape(text string) (string, bool) {
	if !strings.Contains(text, `\`) {
		return text, true
	}
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, `\`)
		if out.WriteString(before); rest == "" {
			return out.String(), true
		}
		if rest[0] != 'u' {
			c := rest[0]
			if i := strings.IndexByte("tnrf", c); i >= 0 {
				c = "\t\n\r\f"[i]
			}
			out.WriteByte(c)
			text = rest[1:]
			continue
		}
		r, after, ok := cutCodeUnit(text[len(before):])
		if !ok {
			return "", false
		}
		if low, afterPair, ok := cutCodeUnit(after); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			r, after = utf16.DecodeRune(r, low), afterPair
		}
		out.WriteRune(r)
		text = after
	}
}

// cutCodeUnit reads a \uXXXX from the start of text.
func cutCodeUnit(text string) (unit rune, rest string, ok bool) {
	const size = len(`\uXXXX`)
	if len(text) < size || !strings.HasPrefix(text, `\u`) {
		return 0, "", false
	}
	n, err := strconv.ParseUint(text[2:size], 16, 16)
	return rune(n), text[size:], err == nil
}
