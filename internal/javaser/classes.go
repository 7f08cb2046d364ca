package javaser

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
)

// maxClassFile is many times the largest class that Spark has.
const maxClassFile = 16 << 20

// Classes are the compiled classes that a stream can be written with, by name.
// Both ends of a stream must agree on each class's fields and version.
type Classes map[string]*classFile

// Load reads the named classes from a jar.
func Load(jar string, names ...string) (Classes, error) {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", jar, err)
	}
	defer archive.Close()
	wanted := make(map[string]string, len(names))
	for _, name := range names {
		wanted[strings.ReplaceAll(name, ".", "/")+".class"] = name
	}
	// Reader.Open would first sort the thousands of entries.
	classes := make(Classes, len(names))
	for _, entry := range archive.File {
		if name, ok := wanted[entry.Name]; ok {
			if classes[name], err = readClass(entry); err != nil {
				return nil, fmt.Errorf("reading %s in %s: %w", name, jar, err)
			}
		}
	}
	for _, name := range names {
		if classes[name] == nil {
			return nil, fmt.Errorf("%s has no class %s", jar, name)
		}
	}
	return classes, nil
}

func readClass(entry *zip.File) (*classFile, error) {
	r, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, maxClassFile))
	if err != nil {
		return nil, err
	}
	return parseClass(data)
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
