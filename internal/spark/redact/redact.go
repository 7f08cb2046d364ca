// Package redact keeps secrets out of all that Firesteel prints.
//
// It finds them in two ways. Some show by their place: the value of a setting
// with a telling name, the password of a URL, the word after --password. Others
// have been learned from the input, and are masked wherever they stand, so that
// it does not matter which library quotes them or how.
package redact

import (
	"regexp"
	"strings"
	"sync"
)

// Mask stands in for a secret. It is Spark's.
const Mask = "*********(redacted)"

// A Redactor is safe for concurrent use. Its zero value knows no secret yet.
type Redactor struct {
	mu sync.Mutex
	// custom is spark.redaction.regex, or nil if that is not set.
	custom *regexp.Regexp
	// lessons are put off until there is text to mask, which before exec is rare.
	lessons []func(*secrets)
	known   secrets
}

// New returns a Redactor that has learned from these settings.
func New(conf map[string]string) *Redactor {
	r := &Redactor{}
	r.Learn(Input{Conf: conf})
	return r
}

// telling are the words, in lower case, that mark the name of a secret. They
// include those of Spark's default for spark.redaction.regex.
var telling = []string{
	"secret", "password", "passwd", "token", "accesskey", "access.key", "access_key", "access-key",
	"apikey", "api.key", "api_key", "api-key", "accountkey", "account.key", "private.key", "private_key", "encryption.key",
}

func hasTellingWord(text string) bool {
	text = strings.ToLower(text)
	for _, word := range telling {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// A matcher tells whether a name, or a whole value, suggests a secret.
type matcher func(string) bool

func matcherFor(custom *regexp.Regexp) matcher {
	return func(text string) bool { return hasTellingWord(text) || custom != nil && custom.MatchString(text) }
}

func (r *Redactor) matcher() matcher {
	r.mu.Lock()
	defer r.mu.Unlock()
	return matcherFor(r.custom)
}

// Value masks a setting as Spark does: all of it, if its key or its value
// suggests a secret.
func (r *Redactor) Value(key, value string) string {
	if matches := r.matcher(); matches(key) || matches(value) {
		return Mask
	}
	return r.Text(value)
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
// key=value, the word after an option with a secret's name, and secrets inside
// a word that is a script or a JSON document.
func (r *Redactor) Words(words []string) []string {
	matches, redacted := r.matcher(), make([]string, len(words))
	for i, word := range words {
		key, value, isSetting := strings.Cut(word, "=")
		switch {
		case followsSecretOption(words, i, matches):
			redacted[i] = Mask
		case isSetting && isName(key):
			redacted[i] = key + "=" + r.Value(key, value)
		default:
			redacted[i] = r.Text(mask(word, namedValues(word, matches, true)))
		}
	}
	return redacted
}

func followsSecretOption(words []string, i int, matches matcher) bool {
	if i == 0 || strings.HasPrefix(words[i], "--") || words[i-1] == "--conf" && strings.Contains(words[i], "=") {
		return false
	}
	option := words[i-1]
	return strings.HasPrefix(option, "-") && isName(option) && matches(option)
}

// Text masks the secrets in free text, such as a log line or a library's error.
// Schedulers parse these lines, so it leaves "token: N/A" and NAMESPACE:POD alone.
func (r *Redactor) Text(text string) string {
	text = URLs(r.Known(text))
	return mask(text, namedValues(text, hasTellingWord, false))
}

// Error returns err with its text masked. errors.Is and errors.As see through it.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	if text := r.Text(err.Error()); text != err.Error() {
		return maskedError{err, text}
	}
	return err
}

type maskedError struct {
	error
	text string
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.error }
