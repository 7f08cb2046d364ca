package env

import (
	"slices"
	"strings"
)

// Vars is a process environment.
type Vars map[string]string

// ParseVars reads NAME=value entries, as os.Environ returns them.
func ParseVars(environ []string) Vars {
	vars := make(Vars, len(environ))
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok {
			vars[name] = value
		}
	}
	return vars
}

// List returns sorted NAME=value entries, as exec takes them.
func (v Vars) List() []string {
	list := make([]string, 0, len(v))
	for name, value := range v {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}
