// Package uri parses and prints URIs as java.net.URI does. Spark decides
// whether a word is a URI or a path by whether Java accepts it, and net/url
// accepts and escapes different characters.
package uri

import (
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// A URI holds its parts as they were written, still escaped.
type URI struct {
	Scheme, Authority, RawPath, RawQuery, RawFragment string

	slashes, hasQuery, hasFragment bool
}

const (
	marks     = "_-!.~'()*"
	pathChars = marks + ":@&=+$,;/"
	anyChars  = pathChars + "?[]"
)

// Parse fails where java.net.URI's constructor does.
func Parse(text string) (URI, error) {
	var u URI
	invalid := func(problem string) (URI, error) { return URI{}, fmt.Errorf("%s: %s", problem, text) }
	rest := text
	rest, u.RawFragment, u.hasFragment = strings.Cut(rest, "#")
	if i := strings.IndexAny(rest, ":/?"); i >= 0 && rest[i] == ':' {
		if u.Scheme, rest = rest[:i], rest[i+1:]; !validScheme(u.Scheme) {
			return invalid("Illegal character in scheme name")
		}
		if rest == "" {
			return invalid("Expected scheme-specific part")
		}
	}
	allowed := anyChars
	if u.Scheme == "" || rest[0] == '/' {
		allowed = pathChars
		rest, u.RawQuery, u.hasQuery = strings.Cut(rest, "?")
		if rest, u.slashes = strings.CutPrefix(rest, "//"); u.slashes {
			if rest == "" && !u.hasQuery && !u.hasFragment {
				return invalid("Expected authority")
			}
			u.Authority, _, _ = strings.Cut(rest, "/")
			rest = rest[len(u.Authority):]
		}
	}
	u.RawPath = rest
	if !valid(u.RawPath, allowed) || !validAuthority(u.Authority) || !valid(u.RawQuery, anyChars) || !valid(u.RawFragment, anyChars) {
		return invalid("Illegal character in URI")
	}
	return u, nil
}

func alphanumeric(r rune) bool { return r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }

func validScheme(scheme string) bool {
	return scheme != "" && unicode.IsLetter(rune(scheme[0])) &&
		!strings.ContainsFunc(scheme, func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("+-.", r) })
}

// validAuthority allows brackets only around an IPv6 address.
func validAuthority(authority string) bool {
	if before, rest, ok := strings.Cut(authority, "["); ok {
		address, port, _ := strings.Cut(rest, "]")
		if _, err := netip.ParseAddr(address); err == nil {
			authority = before + port
		}
	}
	return valid(authority, pathChars)
}

func plain(r rune, allowed string) bool {
	return alphanumeric(r) || strings.ContainsRune(allowed, r) || r > 0x7f && !unicode.IsControl(r) && !unicode.In(r, unicode.Z)
}

func valid(part, allowed string) bool {
	_, err := url.PathUnescape(part)
	return err == nil && !strings.ContainsFunc(part, func(r rune) bool { return r != '%' && !plain(r, allowed) })
}

func escape(text, allowed string) string {
	var b strings.Builder
	for _, r := range text {
		if plain(r, allowed) {
			b.WriteRune(r)
			continue
		}
		for _, octet := range []byte(string(r)) {
			fmt.Fprintf(&b, "%%%02X", octet)
		}
	}
	return b.String()
}

func unescape(part string) string {
	text, _ := url.PathUnescape(part) // Parse has checked the escapes.
	return text
}

// New returns the URI of an unescaped path. With an authority, or with
// slashes set, it is written scheme://authority/path, and else scheme:/path.
func New(scheme, authority, path string, slashes bool) URI {
	return URI{Scheme: scheme, Authority: authority, RawPath: escape(path, pathChars), slashes: slashes}
}

// Absolute resolves a path against dir as Java does: "." and ".." are kept.
func Absolute(dir, name string) string {
	if !path.IsAbs(name) {
		name = dir + "/" + name
	}
	return "/" + strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '/' }), "/")
}

// File returns the URI of a local path, resolved against dir, as Java's
// File.toURI writes it: with a slash after a directory.
func File(dir, name string) URI {
	name = Absolute(dir, name)
	if info, err := os.Stat(name); err == nil && info.IsDir() && name != "/" {
		name += "/"
	}
	return New("file", "", name, false)
}

// Resolve is Spark's reading of a resource's name: a URI if it has a scheme,
// else a path from dir. Its links are resolved, unless it has an #alias.
func Resolve(dir, name string) URI {
	switch u, err := Parse(name); {
	case err == nil && u.Scheme != "":
		return u
	case err == nil && u.hasFragment:
		return File(dir, u.Path()).WithFragment(u.Fragment())
	}
	return File(dir, canonical(Absolute(dir, name)))
}

// canonical resolves the links in as much of an absolute path as exists.
func canonical(name string) string {
	for end := len(name); end > 0; end = strings.LastIndex(name[:end], "/") {
		if resolved, err := filepath.EvalSymlinks(name[:end]); err == nil {
			return path.Clean(resolved + name[end:])
		}
	}
	return path.Clean(name)
}

// Opaque reports whether the scheme is followed by something else than a slash.
func (u URI) Opaque() bool {
	return u.Scheme != "" && !u.slashes && u.Authority == "" && !strings.HasPrefix(u.RawPath, "/")
}

// Path is the unescaped path.
func (u URI) Path() string { return unescape(u.RawPath) }

// Fragment is the unescaped text after "#".
func (u URI) Fragment() string { return unescape(u.RawFragment) }

// HasFragment reports whether there is a "#", even with nothing after it.
func (u URI) HasFragment() bool { return u.hasFragment || u.RawFragment != "" }

// WithFragment returns u with an unescaped fragment in place of its own.
func (u URI) WithFragment(fragment string) URI {
	u.RawFragment, u.hasFragment = escape(fragment, anyChars), true
	return u
}

// WithoutFragment returns u up to its "#".
func (u URI) WithoutFragment() URI {
	u.RawFragment, u.hasFragment = "", false
	return u
}

// Requoted returns u, without its fragment, after Java has unescaped it and
// parsed it again, so that an escaped "?" starts a query.
func (u URI) Requoted() (URI, error) {
	return Parse(escape(unescape(u.WithoutFragment().String()), anyChars))
}

// ResolveList applies Resolve to each item of a comma-separated list.
func ResolveList(dir, list string) string {
	var resolved []string
	for name := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(name) != "" {
			resolved = append(resolved, Resolve(dir, name).String())
		}
	}
	return strings.Join(resolved, ",")
}

func (u URI) String() string {
	text := u.RawPath
	if u.slashes || u.Authority != "" {
		text = "//" + u.Authority + text
	}
	if u.Scheme != "" {
		text = u.Scheme + ":" + text
	}
	if u.hasQuery || u.RawQuery != "" {
		text += "?" + u.RawQuery
	}
	if u.HasFragment() {
		text += "#" + u.RawFragment
	}
	return text
}
