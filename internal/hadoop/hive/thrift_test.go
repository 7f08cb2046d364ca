package hive

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/hadoop/sasl"
)

func framed(text string) string { return string(sasl.Frame([]byte(text))) }

func message(kind, result string) string {
	return "\x80\x01\x00" + kind + framed("get_delegation_token") + "\x00\x00\x00\x01" + result + "\x00"
}

type noProtection struct{ sasl.Layer }

func (noProtection) QOP() sasl.QOP { return sasl.Auth }

// mechanism stands for GSSAPI, which takes two steps.
type mechanism struct{ steps int }

func (m *mechanism) Step([]byte) ([]byte, error) {
	if m.steps++; m.steps > 2 {
		return nil, errors.New("a step too many")
	}
	return []byte("token"), nil
}

func (m *mechanism) Layer() sasl.Layer {
	if m.steps < 2 {
		return nil
	}
	return noProtection{}
}

// converse logs in and calls a server that sends these bytes.
func converse(server string) (string, error) {
	t, err := openTransport(struct {
		io.Reader
		io.Writer
	}{strings.NewReader(server), &bytes.Buffer{}}, &mechanism{})
	if err != nil {
		return "", err
	}
	return t.call("get_delegation_token", "owner", "renewer")
}

var (
	loggedIn = "\x02" + framed("offer") + "\x05" + framed("")
	// conversations maps what a server sends to the result or the error.
	conversations = map[string]string{
		loggedIn + framed(message("\x02", "\x0b\x00\x00"+framed("the token"))):          "the token",
		loggedIn + framed(message("\x02", "\x0c\x00\x01\x0b\x00\x01"+framed("denied"))): "error: denied",
		loggedIn + framed(message("\x03", "\x0b\x00\x01"+framed("no such method"))):     "error: no such method",
		loggedIn + framed(message("\x02", "")):                                          "neither a token nor a reason",
		loggedIn + framed(message("\x02", "\x0b\x00\x00\x7f\xff\xff\xff")):              "neither a token nor a reason",
		loggedIn + "\x7f\xff\xff\xff":                                                   "too large",
		"\x05" + framed(""):                                                             "did not prove who it is",
		"\x03" + framed("GSS initiate failed"):                                          "GSS initiate failed",
		strings.Repeat("\x02"+framed("offer"), 9):                                       "a step too many",
		"HTTP/1.1 400 Bad Request":                                                      "not Thrift",
	}
)

func TestConversations(t *testing.T) {
	for server, want := range conversations {
		got, err := converse(server)
		if err != nil {
			got = "error: " + err.Error()
		}
		if !strings.Contains(got, want) || (err == nil) != (want == "the token") {
			t.Errorf("%q: got %s, want %s", server, got, want)
		}
	}
}

func FuzzConversation(f *testing.F) {
	for server := range conversations {
		f.Add(server)
	}
	f.Fuzz(func(t *testing.T, server string) {
		if got, err := converse(server); err == nil && !strings.Contains(server, framed(got)) {
			t.Errorf("%q gives %q", server, got)
		}
	})
}
