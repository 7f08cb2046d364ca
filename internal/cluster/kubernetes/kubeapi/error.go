package kubeapi

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// An Error is a call that failed.
type Error struct {
	// Code is the HTTP status, or 0 if there was no answer.
	Code int
	// Reason is the server's word for it, such as AlreadyExists.
	Reason string
	// RetryAfter is the pause that the server has asked for.
	RetryAfter time.Duration

	method, url, message string
	cause                error
	mayHaveApplied       bool
}

// AlreadyExists is the Reason when a name is taken.
const AlreadyExists = "AlreadyExists"

// Of returns the *Error in err, or else an empty one.
func Of(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	return &Error{}
}

func (e *Error) read(response *http.Response) {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The code says enough.
	var status struct{ Reason, Message string }
	if json.Unmarshal(body, &status) != nil {
		// It comes from a proxy, not from the API server.
		status.Message = strings.Join(strings.Fields(strings.ToValidUTF8(string(body[:min(len(body), 200)]), "")), " ")
	}
	e.Code, e.Reason = response.StatusCode, status.Reason
	e.message = cmp.Or(status.Message, http.StatusText(e.Code))
	// A webhook that is down gives a 500, before anything is stored.
	e.mayHaveApplied = e.Code >= http.StatusInternalServerError && !strings.Contains(e.message, "failed calling webhook")
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	e.RetryAfter = time.Duration(seconds) * time.Second
}

// Error has the form of stock's. The Spark operator takes "code=409" to mean
// that the driver exists, so no other conflict may say it.
func (e *Error) Error() string {
	head := fmt.Sprintf("Failure executing: %s at: %s.", e.method, e.url)
	switch {
	case e.Code == 0:
		return fmt.Sprintf("%s Cause: %v", head, e.cause)
	case e.Code == http.StatusConflict && e.Reason != AlreadyExists:
		return fmt.Sprintf("%s Message: %s.", head, e.message)
	default:
		return fmt.Sprintf("%s Message: %s. Received status: Status(apiVersion=v1, code=%d, reason=%s).", head, e.message, e.Code, cmp.Or(e.Reason, "null"))
	}
}

func (e *Error) Unwrap() error { return e.cause }

// Untrusted reports whether the server's certificate was rejected.
func (e *Error) Untrusted() bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](e.cause)
	return ok
}

// Retryable reports whether the same request may succeed later.
func (e *Error) Retryable() bool {
	switch e.Code {
	case 0:
		// Not so after a bad certificate.
		_, network := errors.AsType[net.Error](e.cause)
		return e.mayHaveApplied || network || errors.Is(e.cause, io.EOF)
	case http.StatusConflict:
		// Creations conflict when they race for a ResourceQuota.
		return e.Reason != AlreadyExists && e.method == http.MethodPost
	default:
		return e.Code == http.StatusTooManyRequests || e.Code >= http.StatusInternalServerError
	}
}
