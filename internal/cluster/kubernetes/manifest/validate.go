package manifest

import (
	"fmt"
	"strings"
)

// A syntax is one of the API server's rules for a name.
type syntax struct {
	maxLength int
	// upper allows capitals; inner are the marks allowed between letters and digits.
	upper bool
	inner string
}

var (
	dnsLabel     = syntax{maxLabel, false, "-"}
	dnsSubdomain = syntax{253, false, "-."}
	labelValue   = syntax{maxLabel, true, "-_."}
)

func (s syntax) allows(text string) bool {
	alphanumeric := func(c rune) bool {
		return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || s.upper && 'A' <= c && c <= 'Z'
	}
	return text != "" && len(text) <= s.maxLength && strings.Trim(text, s.inner) == text &&
		!strings.ContainsFunc(text, func(c rune) bool { return !alphanumeric(c) && !strings.ContainsRune(s.inner, c) })
}

// check returns an error in the server's form, unless the text follows the rule.
func (s syntax) check(field, text string) error {
	if s.allows(text) {
		return nil
	}
	letters := "lower-case letters"
	if s.upper {
		letters = "letters"
	}
	return fmt.Errorf("%s: Invalid value: %q: must be 1 to %d %s, digits or any of %q, and start and end with a letter or digit", field, text, s.maxLength, letters, s.inner)
}

// validate refuses the names, labels and sizes that every API server would, so
// that a dry run shows them and a run fails before it has made anything.
func (o Object) validate() error {
	for _, check := range []func() error{o.validateName, o.validateLabels, o.validateData, o.validateVolumes} {
		if err := check(); err != nil {
			return fmt.Errorf("%s %q is invalid: %w", o.Kind.Name, o.Name, err)
		}
	}
	return nil
}

func (o Object) validateName() error {
	if err := dnsLabel.check("metadata.namespace", o.Namespace); err != nil {
		return err
	}
	return dnsSubdomain.check("metadata.name", o.Name)
}

func (o Object) validateLabels() error {
	for _, path := range [][2]string{{"metadata", "labels"}, {"metadata", "annotations"}, {"spec", "nodeSelector"}} {
		entries, isLabel := mapping(mapping(o.Fields, path[0]), path[1]), path[1] != "annotations"
		for _, key := range sortedKeys(entries) {
			field := path[0] + "." + path[1]
			if err := checkKey(field, key); err != nil && (isLabel || checkKey(field, strings.ToLower(key)) != nil) {
				return err
			}
			if value := text(entries, key); isLabel && value != "" {
				if err := labelValue.check(field+"["+key+"]", value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// checkKey takes NAME or DOMAIN/NAME.
func checkKey(field, key string) error {
	domain, name, qualified := strings.Cut(key, "/")
	if !qualified {
		return labelValue.check(field, key)
	}
	if err := dnsSubdomain.check(field, domain); err != nil {
		return err
	}
	return labelValue.check(field, name)
}

// validateData looks at a ConfigMap's keys, which are the names of local files.
func (o Object) validateData() error {
	size, data := 0, mapping(o.Fields, "data")
	for _, key := range sortedKeys(data) {
		size += len(text(data, key))
		if !(syntax{255, true, labelValue.inner}).allows("a" + key + "a") {
			return fmt.Errorf("data: Invalid value: %q: a file's name may have only letters, digits and any of %q", key, labelValue.inner)
		}
	}
	if o.Kind == ConfigMap && size > MaxData {
		return fmt.Errorf("data: Too long: may not be more than %d bytes", MaxData)
	}
	return nil
}

func (o Object) validateVolumes() error {
	volumes, _ := mapping(o.Fields, "spec")["volumes"].([]any)
	for _, volume := range volumes {
		if err := dnsLabel.check("spec.volumes.name", text(volume, "name")); err != nil {
			return err
		}
	}
	return nil
}
