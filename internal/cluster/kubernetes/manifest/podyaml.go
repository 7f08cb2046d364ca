package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
)

// parsePod reads a pod in YAML or JSON. With decimal, a leading zero means nothing.
func parsePod(content []byte, decimal bool) (map[string]any, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return nil, errors.New("the file is empty")
	}
	root := document.Content[0]
	if err := (fitter{decimal, map[*yaml.Node]bool{}}).fit(root, reflect.TypeFor[corev1.Pod]()); err != nil {
		return nil, err
	}
	var pod map[string]any
	if err := root.Decode(&pod); err != nil {
		return nil, err
	}
	if kind := text(pod, "kind"); kind != "" && kind != Pod.Name {
		return nil, fmt.Errorf("its kind is %s, not Pod", kind)
	}
	if pod["spec"] == nil {
		return nil, errors.New("it has no spec")
	}
	return pod, nil
}

// A fitter gives each scalar the type that the API wants in its place. Stock
// does so, and templates rely on it with `value: 1` or `containerPort: "80"`,
// which the server would refuse.
type fitter struct {
	decimal bool
	// fitted are the anchors that it has been through.
	fitted map[*yaml.Node]bool
}

// fit takes a nil type for a field that the API types do not have.
func (f fitter) fit(node *yaml.Node, t reflect.Type) error {
	if node.Kind == yaml.AliasNode {
		if node.Alias.Kind != yaml.ScalarNode {
			return f.fitAnchor(node.Alias, t)
		}
		*node = *node.Alias // Its other uses may want another type.
	}
	if t = plainType(t); node.ShortTag() == "!!null" {
		return nil
	}
	if t != nil && shapeOf(t) != node.Kind {
		names := map[yaml.Kind]string{yaml.MappingNode: "a mapping", yaml.SequenceNode: "a list", yaml.ScalarNode: "a single value"}
		return fmt.Errorf("line %d: expected %s, found %s", node.Line, names[shapeOf(t)], names[node.Kind])
	}
	switch node.Kind {
	case yaml.MappingNode:
		return f.fitMapping(node, t)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			if err := f.fit(item, typeAt(t, "")); err != nil {
				return err
			}
		}
	default:
		return f.fitScalar(node, t)
	}
	return nil
}

// fitAnchor fits what was defined in a place without a type, once.
func (f fitter) fitAnchor(node *yaml.Node, t reflect.Type) error {
	if t == nil || f.fitted[node] {
		return nil
	}
	f.fitted[node] = true
	return f.fit(node, t)
}

// maxKeys bounds one mapping, since the decoder compares every pair of keys.
const maxKeys = 2000

func (f fitter) fitMapping(node *yaml.Node, t reflect.Type) error {
	if len(node.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: more than %d keys in one mapping", node.Line, maxKeys)
	}
	for pairs := node.Content; len(pairs) > 0; pairs = pairs[2:] {
		key, value := pairs[0], pairs[1]
		var inner reflect.Type
		switch {
		case key.Kind != yaml.ScalarNode:
			return fmt.Errorf("line %d: a key must be a single value", key.Line)
		case key.ShortTag() != "!!merge":
			key.Tag, inner = "!!str", typeAt(t, key.Value)
		case value.Kind != yaml.SequenceNode:
			inner = t
		}
		if err := f.fit(value, inner); err != nil {
			return err
		}
	}
	return nil
}

func (f fitter) fitScalar(node *yaml.Node, t reflect.Type) error {
	switch {
	case t == nil && node.ShortTag() != "!!timestamp":
		return nil
	case t == nil || t.Kind() == reflect.String:
		node.Tag = "!!str"
		return nil
	case t.Kind() == reflect.Bool:
		node.Tag = "!!bool"
	default:
		node.Tag = "!!int"
		if n, err := strconv.Atoi(node.Value); err == nil && f.decimal {
			node.Value = strconv.Itoa(n)
		}
	}
	if node.Decode(reflect.New(t).Interface()) != nil {
		return fmt.Errorf("line %d: %q is not of the type %s", node.Line, node.Value, t.Kind())
	}
	return nil
}

// plainType follows pointers. It is nil for times, quantities and the like,
// which take more than one form.
func plainType(t reflect.Type) reflect.Type {
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	return t
}

func shapeOf(t reflect.Type) yaml.Kind {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return yaml.MappingNode
	case reflect.Slice:
		return yaml.SequenceNode
	default:
		return yaml.ScalarNode
	}
}

// typeAt is the type of a struct's field, or of the items of a map or slice.
func typeAt(t reflect.Type, name string) reflect.Type {
	if t == nil {
		return nil
	}
	if t.Kind() != reflect.Struct {
		return t.Elem()
	}
	for field := range t.Fields() {
		switch jsonName(field) {
		case "":
			if inlined := typeAt(field.Type, name); inlined != nil {
				return inlined
			}
		case name:
			return field.Type
		}
	}
	return nil
}
