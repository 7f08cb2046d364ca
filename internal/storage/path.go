package storage

import (
	"path"
	"strings"
)

// Path is Hadoop's Path: a URI whose parts are plain text, with nothing escaped.
type Path struct {
	Scheme, Authority, Path string
}

// ParsePath reads text as Hadoop's Path does, in which %, ? and # are ordinary
// characters. For a URI, fill a Path with its decoded parts instead.
func ParsePath(text string) Path {
	var p Path
	if scheme, rest, ok := strings.Cut(text, ":"); ok && !strings.Contains(scheme, "/") {
		p.Scheme, text = scheme, rest
	}
	if rest, ok := strings.CutPrefix(text, "//"); ok && rest != "" {
		p.Authority, _, _ = strings.Cut(rest, "/")
		text = rest[len(p.Authority):]
	}
	if text = path.Clean(text); text != "." {
		p.Path = text
	}
	return p
}

// Join appends names to the path.
func (p Path) Join(names ...string) Path {
	if p.Path == "" && p.Authority != "" {
		p.Path = "/"
	}
	p.Path = path.Join(append([]string{p.Path}, names...)...)
	return p
}

// Name is the last element.
func (p Path) Name() string { return p.Path[strings.LastIndexByte(p.Path, '/')+1:] }

// Parent is the folder above. The root is its own parent.
func (p Path) Parent() Path {
	p.Path = path.Dir(p.Path)
	return p
}

// String is the path as Hadoop prints it, with nothing escaped.
func (p Path) String() string {
	text := p.Path
	if p.Authority != "" {
		text = "//" + p.Authority + text
	}
	if p.Scheme != "" {
		text = p.Scheme + ":" + text
	}
	return text
}
