package maven

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

const (
	maxDocument = 16 << 20
	maxNesting  = 200
)

// An element is a node of an XML document. Its methods accept nil, an absent element.
type element struct {
	name       string
	attributes []xml.Attr
	content    []byte
	children   []*element
}

// parseXML returns a document's root element.
func parseXML(document []byte) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(document))
	decoder.Entity = xml.HTMLEntity // Old POMs spell their authors with these.
	decoder.CharsetReader = decodeCharset
	open := []*element{{}}
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, fmt.Errorf("not well-formed XML: %w", err)
		}
		current := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > maxNesting {
				return nil, fmt.Errorf("elements are nested more than %d deep", maxNesting)
			}
			child := &element{name: token.Name.Local, attributes: token.Attr}
			current.children = append(current.children, child)
			open = append(open, child)
		case xml.CharData:
			current.content = append(current.content, token...)
		case xml.EndElement:
			if open = open[:len(open)-1]; len(open) == 1 {
				return current, nil
			}
		}
	}
}

// decodeCharset knows ASCII and the charsets of one byte, such as ISO-8859-1. The
// library's full index would slow every start of the program.
func decodeCharset(name string, input io.Reader) (io.Reader, error) {
	if strings.EqualFold(name, "US-ASCII") {
		return input, nil
	}
	for _, charset := range charmap.All {
		if strings.EqualFold(strings.ReplaceAll(fmt.Sprint(charset), " ", "-"), name) {
			return charset.NewDecoder().Reader(input), nil
		}
	}
	return nil, errors.New("unknown encoding")
}

// find follows the first child of each name.
func (e *element) find(names ...string) *element {
	if e == nil || len(names) == 0 {
		return e
	}
	for _, child := range e.children {
		if child.name == names[0] {
			return child.find(names[1:]...)
		}
	}
	return nil
}

// all returns the children of a name, or every child if name is "".
func (e *element) all(name string) []*element {
	if e == nil {
		return nil
	}
	var found []*element
	for _, child := range e.children {
		if name == "" || child.name == name {
			found = append(found, child)
		}
	}
	return found
}

// text is the untrimmed text of the element that find finds.
func (e *element) text(names ...string) string {
	if e = e.find(names...); e == nil {
		return ""
	}
	return string(e.content)
}
