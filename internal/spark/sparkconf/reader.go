// Package sparkconf reads typed values from Spark settings, as Spark's own
// configuration entries do.
package sparkconf

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Reader reads settings. A value that does not parse reads as the default,
// and Err reports the first such value. It is not safe for concurrent use.
type Reader struct {
	conf, vars map[string]string
	err        error
	// expanded has the bytes that references brought into each key's value.
	expanded      map[string]int
	totalExpanded int
}

// New returns a Reader of conf. It resolves ${env:NAME} from vars.
func New(conf, vars map[string]string) *Reader { return &Reader{conf: conf, vars: vars} }

// Err returns the first error, which names the key.
func (r *Reader) Err() error { return r.err }

func (r *Reader) fail(key string, err error) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %w", key, err)
	}
}

// formerNames are deprecated keys that Spark still reads in place of these.
var formerNames = map[string]string{
	"spark.driver.memoryOverhead":             "spark.yarn.driver.memoryOverhead",
	"spark.executor.memoryOverhead":           "spark.yarn.executor.memoryOverhead",
	"spark.kerberos.access.hadoopFileSystems": "spark.yarn.access.hadoopFileSystems",
	"spark.kerberos.keytab":                   "spark.yarn.keytab",
	"spark.kerberos.principal":                "spark.yarn.principal",
	"spark.rpc.message.maxSize":               "spark.akka.frameSize",
	"spark.yarn.access.hadoopFileSystems":     "spark.yarn.access.namenodes",
	"spark.yarn.jars":                         "spark.yarn.jar",
}

// Lookup returns a value with its ${key} and ${env:NAME} references resolved.
func (r *Reader) Lookup(key string) (string, bool) {
	for name := key; name != ""; name = formerNames[name] {
		if value, ok := r.conf[name]; ok {
			return r.expand(key, value), true
		}
	}
	return "", false
}

func read[T any](r *Reader, key string, fallback T, parse func(string) (T, error)) T {
	text, ok := r.Lookup(key)
	if !ok {
		return fallback
	}
	value, err := parse(strings.TrimSpace(text))
	if err != nil {
		r.fail(key, err)
		return fallback
	}
	return value
}

// String returns the value of key, or fallback if it is not set.
func (r *Reader) String(key, fallback string) string {
	if value, ok := r.Lookup(key); ok {
		return value
	}
	return fallback
}

// Bool reads true or false, in any case.
func (r *Reader) Bool(key string, fallback bool) bool { return read(r, key, fallback, ParseBool) }

// Int reads a whole number.
func (r *Reader) Int(key string, fallback int) int {
	return read(r, key, fallback, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil {
			return 0, fmt.Errorf("should be a whole number, but was %s", text)
		}
		return n, nil
	})
}

// Float reads a number.
func (r *Reader) Float(key string, fallback float64) float64 {
	return read(r, key, fallback, func(text string) (float64, error) {
		// Java allows the suffix of a literal, as in 0.1f.
		n, err := strconv.ParseFloat(strings.TrimRight(text, "fFdD"), 64)
		if err != nil {
			return 0, fmt.Errorf("should be a number, but was %s", text)
		}
		return n, nil
	})
}

// Size reads a size such as 2g. The result, the fallback and a number without
// a suffix all count in unit.
func (r *Reader) Size(key string, fallback, unit int64) int64 {
	return read(r, key, fallback, func(text string) (int64, error) { return ParseSize(text, unit) })
}

// Duration reads a time such as 30s. A number without a suffix counts in unit.
func (r *Reader) Duration(key string, fallback, unit time.Duration) time.Duration {
	return read(r, key, fallback, func(text string) (time.Duration, error) { return ParseDuration(text, unit) })
}

// List reads a comma-separated list.
func (r *Reader) List(key string) []string { return SplitList(r.String(key, "")) }

// Prefixed returns the settings whose keys start with prefix, without it.
// As in Spark, references in these values are not resolved.
func (r *Reader) Prefixed(prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range r.conf {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			found[name] = value
		}
	}
	return found
}

// JavaOptions returns spark.ROLE.defaultJavaOptions followed by
// spark.ROLE.extraJavaOptions, where role is "driver" or "executor".
func (r *Reader) JavaOptions(role string) (string, bool) {
	var parts []string
	for _, name := range []string{".defaultJavaOptions", ".extraJavaOptions"} {
		if value, ok := r.Lookup("spark." + role + name); ok {
			parts = append(parts, value)
		}
	}
	return strings.Join(parts, " "), len(parts) > 0
}
