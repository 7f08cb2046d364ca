// Package redact keeps secrets out of reports.
package redact

import (
	"regexp"
	"strings"
	"sync"
)

// Mask stands in for a secret. It is Spark's.
const Mask = "*********(redacted)"

const defaultPattern = "(?i)secret|password|token|access[.]?key"

// A Redactor applies spark.redaction.regex.
type Redactor struct {
	pattern *regexp.Regexp
	mu      sync.Mutex
	secrets []string
}

// New returns the Redactor for a configuration. The pattern is in Java's
// syntax; if Go cannot compile it, every value counts as a secret.
func New(conf map[string]string) *Redactor {
	text, ok := conf["spark.redaction.regex"]
	if !ok {
		text = defaultPattern
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		pattern = regexp.MustCompile("")
	}
	return &Redactor{pattern: pattern}
}

// Value returns Mask if the key or the value matches, and else the value with
// the password of any URL in it masked.
func (r *Redactor) Value(key, value string) string {
	if r.pattern.MatchString(key) || r.pattern.MatchString(value) {
		return Mask
	}
	return URLs(value)
}

// Map returns a redacted copy of settings.
func (r *Redactor) Map(settings map[string]string) map[string]string {
	redacted := make(map[string]string, len(settings))
	for key, value := range settings {
		redacted[key] = r.Value(key, value)
	}
	return redacted
}

// Words returns a redacted copy of a command line. It masks the value in
// key=value, and the word after an option with a secret's name.
func (r *Redactor) Words(words []string) []string {
	redacted := make([]string, len(words))
	secretNext := false
	for i, word := range words {
		key, value, isSetting := strings.Cut(word, "=")
		isOption := strings.HasPrefix(word, "-")
		switch {
		case isSetting && !strings.Contains(key, "://") && (isOption || !secretNext || words[i-1] == "--conf"):
			redacted[i] = key + "=" + r.Value(key, value)
		case secretNext && !isOption, isSetting && r.pattern.MatchString(word):
			redacted[i] = Mask
		default:
			redacted[i] = URLs(word)
		}
		secretNext = isOption && !isSetting && r.pattern.MatchString(word)
	}
	return redacted
}

var urlPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^/:@\s]*:)[^/\s]*@`) })

// URLs masks the passwords of URLs in text.
func URLs(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return urlPassword().ReplaceAllString(text, "${1}"+Mask+"@")
}

// Hide adds secrets that Text masks wherever they stand.
func (r *Redactor) Hide(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secrets = append(r.secrets, secrets...)
}

// Text masks the secrets in free text, such as a library's error.
func (r *Redactor) Text(text string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range r.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, Mask)
		}
	}
	return URLs(text)
}
