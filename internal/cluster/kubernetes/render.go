package kubernetes

import (
	"fmt"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/java/javaprops"
	"github.com/firesteel-spark/firesteel/internal/spark/redact"
)

// Render gives the objects no owner, since the pod has no uid yet.
func (t *transaction) Render(masked bool) []map[string]any {
	var objects []map[string]any
	for _, object := range t.Objects() {
		if masked {
			objects = append(objects, masker{t.Redactor}.object(object))
		} else {
			objects = append(objects, object.Fields)
		}
	}
	if !masked {
		for _, upload := range t.Uploads {
			t.Log.Printf("warning: a dry run uploads nothing, and the driver needs %s copied to %s", upload.Source, upload.Target())
		}
	}
	return objects
}

// A masker makes copies of manifests without their secrets.
type masker struct{ *redact.Redactor }

func (m masker) object(object manifest.Object) map[string]any {
	fields := m.mapping("", object.Fields)
	data, _ := object.Fields["data"].(map[string]any)
	for key, value := range data {
		masked := redact.Mask
		switch text := fmt.Sprint(value); {
		case object.Kind == manifest.Secret:
		case key == manifest.PropertiesFile:
			masked = m.properties(text)
		default:
			// All of a file, since a secret's name and value may be lines apart.
			masked = m.Value(key, text)
		}
		fields["data"].(map[string]any)[key] = masked
	}
	return fields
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

// value masks what stands under a key.
func (m masker) value(key string, value any) any {
	switch value := value.(type) {
	case string:
		return m.Text(value)
	case map[string]any:
		return m.mapping(key, value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = m.value("", item)
		}
		if key == "args" || key == "command" {
			for i, word := range m.Words(texts(value)) {
				items[i] = word
			}
		}
		return items
	default:
		return value
	}
}

func (m masker) mapping(key string, fields map[string]any) map[string]any {
	masked := make(map[string]any, len(fields))
	for name, value := range fields {
		switch text, isText := value.(string); {
		case isText && name == "value": // That of a variable, or of a probe's header.
			masked[name] = m.Value(fmt.Sprint(fields["name"]), text)
		case isText && (key == "annotations" || key == "labels" || key == "options" || key == "volumeAttributes"):
			masked[name] = m.Value(name, text)
		default:
			masked[name] = m.value(name, value)
		}
	}
	// An option in the command may have its value in the arguments.
	command, _ := fields["command"].([]any)
	if args, _ := fields["args"].([]any); len(command) > 0 && len(args) > 0 {
		masked["args"].([]any)[0] = m.Words(texts([]any{command[len(command)-1], args[0]}))[1]
	}
	return masked
}

func texts(list []any) []string {
	words := make([]string, len(list))
	for i, word := range list {
		words[i] = fmt.Sprint(word)
	}
	return words
}
