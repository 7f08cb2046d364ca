// Package javaprops reads and writes Java properties files in UTF-8.
package javaprops

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/magiconair/properties"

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

// Parse reads properties as java.util.Properties does. An error starts with
// the line number.
func Parse(text string) ([]Entry, error) {
	var entries []Entry
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	for _, line := range logicalLines(text) {
		if strings.ContainsRune(line.text, 0) {
			return nil, fmt.Errorf("%d: holds a NUL byte: save the file as UTF-8", line.number)
		}
		// The library refuses an empty key and Java does not, so every key gets
		// a first letter for the time of parsing.
		parsed, err := loader.LoadBytes([]byte("k" + joinSurrogates(line.text)))
		if err != nil {
			return nil, fmt.Errorf(`%d: Malformed \uxxxx encoding: write a backslash as \\, or use / in a path`, line.number)
		}
		for _, key := range parsed.Keys() {
			value, _ := parsed.Get(key)
			entries = append(entries, Entry{Key: key[1:], Value: value, Line: line.number})
		}
	}
	return entries, nil
}

type logicalLine struct {
	text   string
	number int
}

// logicalLines drops comments and blank lines and joins continued lines. The
// library would cut a value at a continuation that ends in CRLF, and does not
// tell line numbers.
func logicalLines(text string) []logicalLine {
	var lines []logicalLine
	var joined strings.Builder
	start := 0
	// The empty line at the end closes a continuation that the file leaves open.
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)+"\n", "\n") {
		line = strings.TrimLeft(line, " \t\f")
		if joined.Len() == 0 {
			if line == "" || line[0] == '#' || line[0] == '!' {
				continue
			}
			start = i + 1
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			joined.WriteString(line[:len(line)-1])
			continue
		}
		lines = append(lines, logicalLine{joined.String() + line, start})
		joined.Reset()
	}
	return lines
}

var surrogatePair = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
})

// joinSurrogates spells out escaped UTF-16 pairs, which the library would
// turn into two replacement characters.
func joinSurrogates(line string) string {
	if !strings.Contains(line, `\u`) {
		return line
	}
	return surrogatePair().ReplaceAllStringFunc(line, func(match string) string {
		if match == `\\` {
			return match
		}
		high, _ := strconv.ParseUint(match[2:6], 16, 16)
		low, _ := strconv.ParseUint(match[8:], 16, 16)
		return string(utf16.DecodeRune(rune(high), rune(low)))
	})
}
