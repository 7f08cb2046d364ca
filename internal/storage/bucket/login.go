package bucket

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

const (
	loginTimeout = time.Minute
	// renewEarly leaves a request the time to arrive.
	renewEarly = time.Minute
)

// A Login keeps credentials until they are about to expire.
type Login[T any] struct {
	source string
	fetch  Fetch[T]
	// turn is a mutex that a context can stop waiting for.
	turn    chan struct{}
	valid   bool
	value   T
	expires time.Time
}

// Fetch gets new credentials. Those that do not expire have the zero time.
type Fetch[T any] func(context.Context) (T, time.Time, error)

// NewLogin takes words for the source of the credentials, for errors.
func NewLogin[T any](source string, fetch Fetch[T]) *Login[T] {
	return &Login[T]{source: source, fetch: fetch, turn: make(chan struct{}, 1)}
}

// Get returns credentials, or a *LoginError.
func (l *Login[T]) Get(ctx context.Context) (value T, err error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
	if l.valid && (l.expires.IsZero() || time.Until(l.expires) > renewEarly) {
		return l.value, nil
	}
	limited, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	l.value, l.expires, err = l.fetch(limited)
	switch l.valid = err == nil; {
	case l.valid:
		return l.value, nil
	case ctx.Err() != nil:
		return value, context.Cause(ctx)
	}
	return value, &LoginError{fmt.Sprintf("no credentials from %s: %v", l.source, err)}
}

// ReadToken returns the secret in a file, without the space around it.
func (c Config) ReadToken(path string) (string, error) {
	text, _, err := fileutil.ReadText(c.Host.Abs(path))
	text = strings.TrimSpace(text)
	c.Redactor.Hide(text)
	return text, err
}
