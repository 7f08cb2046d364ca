package javaser

import (
	"fmt"
	"os"
	"strings"
)

// Classes are the compiled classes that a stream can be written with, by name.
// Both ends of a stream must agree on each class's fields and version.
type Classes map[string]*classFile

// Load reads the named classes from a jar.
func Load(path string, names ...string) (Classes, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	wanted := make(map[string]string, len(names))
	for _, name := range names {
		wanted[strings.ReplaceAll(name, ".", "/")+".class"] = name
	}
	classes, archive := make(Classes, len(names)), &jar{File: file}
	err = archive.each(func(entry, record []byte) error {
		name, ok := wanted[string(entry)]
		if !ok {
			return nil
		}
		data, err := archive.content(record)
		if err == nil {
			classes[name], err = parseClass(data)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	for _, name := range names {
		if classes[name] == nil {
			return nil, fmt.Errorf("%s has no class %s", path, name)
		}
	}
	return classes, nil
}

// FieldsOfType returns the names of a loaded class's fields, static or not,
// that have the given class as their type, in the order of declaration.
func (c Classes) FieldsOfType(class, fieldType string) (names []string) {
	for _, field := range c[class].fields {
		if field.descriptor == "L"+strings.ReplaceAll(fieldType, ".", "/")+";" {
			names = append(names, field.name)
		}
	}
	return names
}
