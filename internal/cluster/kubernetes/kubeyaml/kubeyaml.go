// Package kubeyaml parses the YAML and JSON of templates and kubeconfigs. It
// takes what stock's parser takes, which is YAML 1.2, and bounds the size that
// aliases can expand a file to.
package kubeyaml

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxExpanded bounds the bytes that a file's aliases stand for.
	MaxExpanded = 4 << 20
	// MaxKeys bounds one mapping, since the decoder compares every pair of keys.
	MaxKeys = 2000
	// nodeSize is what a node counts for, beside its text.
	nodeSize = 16
)

var (
	// ErrEmpty is the error for a file that holds nothing but comments.
	ErrEmpty = errors.New("the file is empty")
	// ErrTooLarge is wrapped by the error for a file that exceeds a limit.
	ErrTooLarge = errors.New("too large")
)

// Parse returns the root of the first document that is not empty. Decoding it
// takes time and memory in proportion to the file.
func Parse(content []byte) (*yaml.Node, error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	isJSON := json.Valid(content)
	if isJSON {
		content = jsonAsYAML(content)
	} else if bytes.Contains(content, []byte("%YAML")) {
		// The library knows the directive only with 1.1, and reads both versions alike.
		content = versionDirective().ReplaceAll(content, []byte("${1}1.1"))
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil, ErrEmpty
		} else if err != nil {
			return nil, err
		}
		root := document.Content[0]
		if root.ShortTag() == "!!null" {
			continue
		}
		if isJSON {
			dropRepeatedKeys(root)
		}
		_, err := (&meter{anchors: map[*yaml.Node]int{}}).measure(root)
		return root, err
	}
}

var (
	versionDirective = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(%YAML[ \t]+)1\.2`) })
	stringOrTab      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\t`) })
)

// jsonAsYAML rewrites the escapes and tabs of valid JSON that the library
// refuses. Every value stays on its line.
func jsonAsYAML(content []byte) []byte {
	return stringOrTab().ReplaceAllFunc(content, func(match []byte) []byte {
		var text string
		if json.Unmarshal(match, &text) != nil {
			return []byte(" ")
		}
		return strconv.AppendQuote(nil, text)
	})
}

// dropRepeatedKeys keeps the last value of a key, as readers of JSON do.
func dropRepeatedKeys(node *yaml.Node) {
	for _, child := range node.Content {
		dropRepeatedKeys(child)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	var kept []*yaml.Node
	places := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		if i, seen := places[pair[0].Value]; seen {
			kept[i+1] = pair[1]
		} else {
			places[pair[0].Value], kept = len(kept), append(kept, pair...)
		}
	}
	node.Content = kept
}

// A meter adds up what aliases stand for, without expanding them.
type meter struct {
	anchors  map[*yaml.Node]int
	expanded int
}

func (m *meter) measure(node *yaml.Node) (size int, err error) {
	if node.Kind == yaml.AliasNode {
		size, complete := m.anchors[node.Alias]
		if !complete {
			return 0, fmt.Errorf("line %d: an anchor contains itself", node.Line)
		}
		if m.expanded += size; m.expanded > MaxExpanded {
			return 0, fmt.Errorf("line %d: %w: its aliases stand for more than %d MiB", node.Line, ErrTooLarge, MaxExpanded>>20)
		}
		return size, nil
	}
	if node.Kind == yaml.MappingNode && len(node.Content) > 2*MaxKeys {
		return 0, fmt.Errorf("line %d: %w: more than %d keys in one mapping", node.Line, ErrTooLarge, MaxKeys)
	}
	size = nodeSize + len(node.Value)
	for _, child := range node.Content {
		inner, err := m.measure(child)
		if err != nil {
			return 0, err
		}
		size += inner
	}
	if node.Anchor != "" {
		m.anchors[node] = size
	}
	return size, nil
}
