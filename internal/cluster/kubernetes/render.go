package kubernetes

import (
	"fmt"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/java/javaprops"
	"github.com/firesteel-spark/firesteel/internal/spark/redact"
)

func (t *transaction) Render(masked bool) []map[string]any {
	var objects []map[string]any
	for _, object := range append(t.Dependents, t.Pod) {
		if masked {
			masker{t.Redactor}.object(object)
		}
		objects = append(objects, object.Fields)
	}
	return objects
}

// A masker hides the secrets in manifests, in the places that hold users' text.
type masker struct{ *redact.Redactor }

func (m masker) object(object manifest.Object) {
	data, _ := object.Fields["data"].(map[string]any)
	for key, value := range data {
		switch text := fmt.Sprint(value); {
		case object.Kind == manifest.Secret:
			data[key] = redact.Mask
		case key == manifest.PropertiesFile:
			data[key] = m.properties(text)
		default:
			// All of a file, since a secret's name and value may be lines apart.
			data[key] = m.Value(key, text)
		}
	}
	m.walk("", object.Fields)
}

func (m masker) properties(text string) string {
	entries, err := javaprops.Parse(text)
	if err != nil {
		return redact.Mask
	}
	settings := map[string]string{}
	for _, entry := range entries {
		settings[entry.Key] = m.Value(entry.Key, entry.Value)
	}
	return string(javaprops.Format(settings))
}

func (m masker) walk(key string, value any) {
	switch value := value.(type) {
	case []any:
		if key == "args" || key == "command" {
			m.words(value)
		}
		for _, item := range value {
			m.walk("", item)
		}
	case map[string]any:
		// Variables and a probe's headers have this shape.
		if text, ok := value["value"].(string); ok {
			value["value"] = m.Value(fmt.Sprint(value["name"]), text)
		}
		for name, inner := range value {
			if text, ok := inner.(string); ok && (key == "annotations" || key == "labels") {
				value[name] = m.Value(name, text)
			}
			m.walk(name, inner)
		}
	}
}

func (m masker) words(list []any) {
	words := make([]string, len(list))
	for i, word := range list {
		words[i] = fmt.Sprint(word)
	}
	for i, word := range m.Words(words) {
		list[i] = word
	}
}
