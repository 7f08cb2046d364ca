package hadoop

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// Limits on one site file together with all that it includes.
const (
	maxSiteBytes = 16 << 20
	maxIncludes  = 200
	maxNesting   = 64
)

// item is one <property>.
type item struct {
	name, value     string
	hasValue, final bool
}

// siteReader reads one site file and what it includes. Like Hadoop it looks
// only at the names of elements, not at where they stand.
type siteReader struct {
	classes *classPath
	// main is the outermost file. Includes are relative to it at any depth.
	main            string
	items           []item
	bytes, includes int64
}

func (r *siteReader) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.read(file, path)
}

func (r *siteReader) read(content io.Reader, path string) error {
	content = io.TeeReader(content, (*byteCounter)(&r.bytes))
	decoder := xml.NewDecoder(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = func(charset string, decoded io.Reader) (io.Reader, error) {
		if strings.EqualFold(charset, "UTF-16") {
			return decoded, nil
		}
		return nil, diag.Refuse("%s is in the encoding %s, not UTF-8", path, charset)
	}
	document := &siteDocument{siteReader: r, decoder: decoder, path: path}
	err := document.parse()
	if _, placed := errors.AsType[*siteError](err); err == nil || placed {
		return err
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = errors.New(syntax.Msg)
	}
	line, _ := decoder.InputPos()
	return &siteError{path, line, err}
}

// siteError places a fault in the innermost file.
type siteError struct {
	path string
	line int
	err  error
}

func (e *siteError) Error() string { return fmt.Sprintf("%s:%d: %v", e.path, e.line, e.err) }
func (e *siteError) Unwrap() error { return e.err }

type byteCounter int64

func (n *byteCounter) Write(p []byte) (int, error) {
	if *n += byteCounter(len(p)); *n > maxSiteBytes {
		return 0, fmt.Errorf("larger than the limit of %d MiB", maxSiteBytes>>20)
	}
	return len(p), nil
}

// siteDocument is the state within one file.
type siteDocument struct {
	*siteReader
	decoder  *xml.Decoder
	path     string
	started  bool
	depth    int
	text     []byte
	property item
	// missing is the href of an open <include> that needs its <fallback>.
	missing string
	// unused is the depth of an open <fallback> that is not needed, or 0.
	unused int
}

func (d *siteDocument) parse() error {
	for {
		token, err := d.decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			d.started, err = true, d.start(token)
		case xml.EndElement:
			err = d.end(token.Name.Local)
		case xml.CharData:
			d.text = append(d.text, token...)
		case xml.Directive:
			if strings.Contains(string(token), "<!ENTITY") {
				err = diag.Refuse("%s declares XML entities", d.path)
			}
		}
		switch {
		case errors.Is(err, io.EOF) && d.started:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the file is empty, or is not XML")
		case err != nil:
			return err
		}
	}
}

func (d *siteDocument) start(element xml.StartElement) error {
	if d.depth++; d.depth > maxNesting {
		return fmt.Errorf("elements are nested deeper than the limit of %d", maxNesting)
	}
	switch element.Name.Local {
	case "property":
		d.property = item{}
		d.property.name, _ = attribute(element, "name")
		d.property.value, d.property.hasValue = attribute(element, "value")
		final, _ := attribute(element, "final")
		d.property.final = final == "true"
	case "name", "value", "final":
		d.text = d.text[:0]
	case "include":
		if href, ok := attribute(element, "href"); ok && d.unused == 0 {
			return d.include(href)
		}
	case "fallback":
		if d.missing == "" && d.unused == 0 {
			d.unused = d.depth
		}
		d.missing = ""
	}
	return nil
}

func (d *siteDocument) end(name string) error {
	switch {
	case name == "name" && len(d.text) > 0:
		d.property.name = sparkconf.Trim(string(d.text))
	case name == "value" && len(d.text) > 0: // An empty value leaves the earlier one in place.
		d.property.value, d.property.hasValue = string(d.text), true
	case name == "final":
		d.property.final = string(d.text) == "true"
	case name == "property" && d.property.name != "" && d.unused == 0:
		d.items = append(d.items, d.property)
	case name == "include" && d.missing != "":
		return fmt.Errorf("the included file %s does not exist, and there is no fallback", d.missing)
	case d.depth == d.unused:
		d.unused = 0
	}
	d.depth--
	return nil
}

func attribute(element xml.StartElement, name string) (string, bool) {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value, true
		}
	}
	return "", false
}

// include looks on the class path first, as Hadoop does.
func (d *siteDocument) include(href string) error {
	if d.includes++; d.includes > maxIncludes {
		return fmt.Errorf("more than the limit of %d includes: does a file include itself?", maxIncludes)
	}
	path := href
	switch address, err := url.Parse(href); {
	case err == nil && address.Scheme == "file":
		path = address.Path
	case err == nil && address.Scheme != "":
		return diag.Refuse("%s includes a URL with the scheme %s", d.path, address.Scheme)
	case filepath.IsAbs(href):
	case d.classes.find(href) != "":
		path = d.classes.find(href)
	default:
		path = filepath.Join(filepath.Dir(d.main), href)
	}
	if _, err := os.Stat(path); err != nil {
		d.missing = href
		return nil
	}
	return d.readFile(path)
}
