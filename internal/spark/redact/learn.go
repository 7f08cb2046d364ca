package redact

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Input is what a user has given a submission.
type Input struct {
	// Conf has the settings, and Vars the environment.
	Conf, Vars map[string]string
	// Words is a command line.
	Words []string
	// Public are names that callers read from the output, such as the job's.
	// A secret that is part of one is masked only where its place shows it.
	Public []string
}

// Learn makes the secrets in the input known. It also takes the pattern of
// spark.redaction.regex, which is in Java's syntax: if Go cannot compile it,
// every value in a report counts as a secret. The input must not change later.
func (r *Redactor) Learn(in Input) {
	r.mu.Lock()
	defer r.mu.Unlock()
	matches := matcherFor(r.custom)
	if pattern, ok := in.Conf["spark.redaction.regex"]; ok {
		var err error
		if r.custom, err = regexp.Compile(pattern); err == nil {
			matches = matcherFor(r.custom)
		} else {
			r.custom = regexp.MustCompile("")
		}
	}
	r.lessons = append(r.lessons, func(s *secrets) { s.learn(in, matches) })
}

// Hide makes secrets known that were read from a file or a server.
func (r *Redactor) Hide(texts ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lessons = append(r.lessons, func(s *secrets) {
		for _, text := range texts {
			s.add(text)
		}
	})
}

// Known masks the secrets that have been learned, and changes nothing else.
func (r *Redactor) Known(text string) string {
	r.mu.Lock()
	if len(r.lessons) > 0 {
		for _, lesson := range r.lessons {
			lesson(&r.known)
		}
		r.lessons = nil
		r.known.compile()
	}
	replacer := r.known.replacer
	r.mu.Unlock()
	if replacer == nil {
		return text
	}
	return replacer.Replace(text)
}

// secrets maps each known text to what is printed in its place.
type secrets struct {
	texts    map[string]string
	public   []string
	replacer *strings.Replacer
}

func (s *secrets) learn(in Input, matches matcher) {
	s.public = append(s.public, in.Public...)
	for _, settings := range []map[string]string{in.Conf, in.Vars} {
		for name, value := range settings {
			if matches(name) && !locates(name) {
				s.add(value)
			}
			s.search(value, matches)
		}
	}
	for i, word := range in.Words {
		if followsSecretOption(in.Words, i, matches) && !locates(in.Words[i-1]) {
			s.add(word)
		}
		// An error quotes a malformed word whole, and then even a short secret must go.
		if masked := s.search(word, matches); masked != word && !strings.Contains(word, "=") {
			s.replace(word, masked)
		}
	}
}

// locates reports whether a setting says where a secret is, not what it is.
// Messages need such values.
func locates(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, ".secrets.") || strings.Contains(name, ".secretkeyref.") || slices.ContainsFunc(
		[]string{"file", "files", "path", "dir", "location", "name", "uri", "url", "endpoint", "regex", "class", "provider", "binding", "type"},
		func(end string) bool { return strings.HasSuffix(name, end) })
}

// search learns the secrets inside a text, and returns it masked.
func (s *secrets) search(text string, matches matcher) string {
	text = s.take(text, urlCredentials(text))
	return s.take(text, namedValues(text, func(name string) bool { return matches(name) && !locates(name) }, true))
}

func (s *secrets) take(text string, spans []span) string {
	for _, found := range spans {
		s.add(text[found.start:found.end])
	}
	return mask(text, spans)
}

// add learns a secret, in the forms that libraries print it in.
func (s *secrets) add(secret string) {
	if secret = strings.TrimSpace(secret); !distinctive(secret) {
		return
	}
	// A line of a file may hold quotes or a comment beside the secret.
	if words := strings.FieldsFunc(secret, func(r rune) bool { return strings.ContainsRune(space+quotes, r) }); !slices.Equal(words, []string{secret}) {
		for _, word := range words {
			s.add(word)
		}
	}
	quoted := strconv.Quote(secret)
	unescaped, _ := url.PathUnescape(secret)
	for _, form := range []string{secret, quoted[1 : len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret), unescaped} {
		if distinctive(form) {
			s.replace(form, Mask)
		}
	}
}

func (s *secrets) replace(text, masked string) {
	if s.texts == nil {
		s.texts = map[string]string{}
	}
	s.texts[text] = masked
}

// distinctive is false for what may stand in a log line for other reasons, such
// as "true", "spark" or 3600. Masking that would break the programs that parse it.
func distinctive(secret string) bool {
	isWord := strings.Trim(secret, "abcdefghijklmnopqrstuvwxyz") == ""
	isNumber := strings.Trim(secret, "0123456789.") == ""
	return len(secret) >= 12 || len(secret) >= 6 && !isWord && !isNumber
}

func (s *secrets) compile() {
	// Of two that start at one place, the longer has to be tried first.
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var pairs []string
	for _, text := range slices.SortedFunc(maps.Keys(s.texts), longestFirst) {
		if !slices.ContainsFunc(s.public, func(name string) bool { return strings.Contains(name, text) }) {
			pairs = append(pairs, text, s.texts[text])
		}
	}
	if s.replacer = nil; pairs != nil {
		// Text may be masked twice, and a secret may be part of the mask.
		s.replacer = strings.NewReplacer(append([]string{Mask, Mask}, pairs...)...)
	}
}
