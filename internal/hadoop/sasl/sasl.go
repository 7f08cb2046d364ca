// Package sasl is the client's side of the two SASL mechanisms that Hadoop and
// Hive use, GSSAPI (RFC 4752) and DIGEST-MD5 (RFC 2831), with their security layers.
package sasl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// QOP is a quality of protection, under its name in SASL.
type QOP string

// The qualities of protection.
const (
	// Auth leaves messages as they are once both sides are known.
	Auth QOP = "auth"
	// Integrity signs each message.
	Integrity QOP = "auth-int"
	// Privacy signs and encrypts each message.
	Privacy QOP = "auth-conf"
)

// ParseProtections reads Hadoop's names for the qualities, and keeps their order.
func ParseProtections(names []string) ([]QOP, error) {
	var list []QOP
	for _, name := range names {
		qop, ok := map[string]QOP{"authentication": Auth, "integrity": Integrity, "privacy": Privacy}[strings.ToLower(name)]
		if !ok {
			return nil, fmt.Errorf("%q is not authentication, integrity or privacy", name)
		}
		list = append(list, qop)
	}
	return list, nil
}

// ErrProtection is wrapped when the server offers no protection that the client accepts.
var ErrProtection = errors.New("no protection in common with the server")

// choose returns the first of the wanted qualities that is offered. Wanting
// none means wanting Auth.
func choose(wanted, offered []QOP) (QOP, error) {
	if len(wanted) == 0 {
		wanted = []QOP{Auth}
	}
	for _, qop := range wanted {
		if slices.Contains(offered, qop) {
			return qop, nil
		}
	}
	return "", fmt.Errorf("%w: it offers %v, and the configuration asks for %v", ErrProtection, offered, wanted)
}

// A Mechanism is one login. It is not safe for concurrent use.
type Mechanism interface {
	// Step answers the server's next challenge. With GSSAPI the client speaks
	// first, so the first challenge is empty.
	Step(challenge []byte) (response []byte, err error)
	// Layer is nil until the server has proved who it is.
	Layer() Layer
}

// A Layer protects the messages that follow a login. They are numbered, so
// they must be sent in the order of Wrap, and unwrapped in that of their
// arrival. Wrap and Unwrap may run beside each other, and are not for Auth.
type Layer interface {
	QOP() QOP
	// MaxWrap is the longest message whose token fits the server's buffer.
	MaxWrap() int
	Wrap(message []byte) (token []byte, err error)
	Unwrap(token []byte) (message []byte, err error)
}

const (
	// receiveBuffer is the size of buffer that we announce. It is Java's.
	receiveBuffer = 64 << 10
	// minBuffer leaves room for a message beside the overhead of any layer.
	minBuffer = 256
)

var errFinished = errors.New("the server sent a challenge after the login was complete")
