package rpc

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
)

var (
	// ErrNotSent is wrapped by the error of a call that provably did not run.
	ErrNotSent = errors.New("request not sent")
	// ErrReplyLost is wrapped by the error of a call that may have run.
	ErrReplyLost = errors.New("no reply")
	// ErrAuth is wrapped, beside ErrNotSent, when one side did not accept the
	// other. Trying again, or another server, will not help. If Java might have
	// logged in, a *diag.NeedsJVM is wrapped too.
	ErrAuth = errors.New("authentication failed")
)

// RemoteError is an exception that the server threw.
type RemoteError struct {
	// Class is the full name of the exception's class.
	Class string
	// Message is the exception's message, without the stack trace.
	Message string
}

// NewRemoteError takes the class and the text of a reply, which may be a whole stack trace.
func NewRemoteError(class, text string) *RemoteError {
	message, _, _ := strings.Cut(text, "\n\tat ")
	return &RemoteError{Class: class, Message: strings.TrimSpace(strings.TrimPrefix(message, class+": "))}
}

func (e *RemoteError) Error() string { return e.Class + ": " + e.Message }

// Threw reports whether err is a remote exception whose class has the given
// simple name, such as "StandbyException".
func Threw(err error, name string) bool {
	remote, ok := errors.AsType[*RemoteError](err)
	return ok && strings.HasSuffix(remote.Class, "."+name)
}

// Unreachable reports whether a server was away or silent, rather than unwilling.
func Unreachable(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded)
}
