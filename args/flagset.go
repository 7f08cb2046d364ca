package args

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"
)

// A flagSet is a grammar, with a definition for each of its fields.
//
// No flag library is used. None has stock's syntax, and building kong's model
// of these flags took a millisecond of every launch.
type flagSet struct {
	grammar
	list   []*flagDef
	byName map[string]*flagDef
}

// A flagDef is one field of a grammar.
type flagDef struct {
	// Name has no dashes.
	Name string
	Tag  tag
	// target points to the field.
	target any
}

// A tag has what the grammar says about a flag.
type tag struct{ reflect.StructTag }

func (t tag) Has(key string) bool {
	_, ok := t.Lookup(key)
	return ok
}

func newFlagSet() *flagSet {
	s := &flagSet{}
	fields := reflect.ValueOf(&s.grammar).Elem()
	s.byName = make(map[string]*flagDef, fields.NumField())
	for field, value := range fields.Fields() {
		flag := &flagDef{Name: dashed(field.Name), Tag: tag{field.Tag}, target: value.Addr().Interface()}
		s.list, s.byName["--"+flag.Name] = append(s.list, flag), flag
		if short := flag.Tag.Get("short"); short != "" {
			s.byName["-"+short] = flag
		}
	}
	return s
}

// dashed turns PyFiles into py-files, and RunID into run-id.
func dashed(field string) string {
	var name []byte
	for i, c := range []byte(field) {
		if i > 0 && c < 'a' && field[i-1] >= 'a' {
			name = append(name, '-')
		}
		name = append(name, c)
	}
	return strings.ToLower(string(name))
}

// IsBool reports whether the flag is a switch.
func (f *flagDef) IsBool() bool {
	_, ok := f.target.(*bool)
	return ok
}

// given returns the value of a flag that takes one text, or nil if it was not given.
func (f *flagDef) given() *string { return *f.target.(**string) }

// set decodes a value into the flag's field.
func set(flag *flagDef, value string) (err error) {
	switch target := flag.target.(type) {
	case **string:
		*target = &value
	case *[]string:
		*target = append(*target, value)
	case *bool:
		*target, err = parseSwitch(value)
	default:
		err = target.(encoding.TextUnmarshaler).UnmarshalText([]byte(value))
	}
	if err != nil {
		return fmt.Errorf("--%s: %w", flag.Name, err)
	}
	return nil
}

func parseSwitch(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "1":
		return true, nil
	case "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf("should be true or false, but was %q", value)
}

func ours(flag *flagDef) bool { return flag.Tag.Get("group") == "Firesteel" }
