package sasl

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

// The exchange in section 4 of RFC 2831.
const (
	rfcChallenge = `realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`
	rfcResponse  = "response=d388dad90d4bbd760a152321f2143af7"
	rfcProof     = "rspauth=ea40f60335c427b5527b84dbabcdfffd"
)

func rfcLogin(qop ...QOP) *digest {
	return &digest{
		DigestOptions: DigestOptions{Username: "chris", Password: "secret", Protocol: "imap", Server: "elwood.innosoft.com", QOP: qop},
		clientNonce:   "OA6MHXh6VqTrRk",
	}
}

func TestDigestOfTheRFC(t *testing.T) {
	d := rfcLogin()
	if response, err := d.Step([]byte(rfcChallenge)); err != nil || !strings.Contains(string(response), rfcResponse) {
		t.Fatalf("got %s, %v", response, err)
	}
	for _, wrong := range []string{"", "rspauth=", strings.Replace(rfcProof, "ea", "eb", 1)} {
		if _, err := d.Step([]byte(wrong)); err == nil || d.Layer() != nil {
			t.Errorf("%q passes for a proof", wrong)
		}
	}
	if _, err := d.Step([]byte(rfcProof)); err != nil || d.Layer().QOP() != Auth {
		t.Errorf("got %v", err)
	}
	if _, err := d.Step([]byte(rfcProof)); err == nil {
		t.Error("a third challenge was answered")
	}
}

func TestDigestAcceptsNoLessThanItWants(t *testing.T) {
	for _, offer := range []string{``, `,qop="auth,auth-int"`, `,qop="auth-conf"`, `,qop="auth-conf",cipher="none"`} {
		if _, err := rfcLogin(Privacy).Step([]byte(`nonce="n",algorithm=md5-sess` + offer)); !errors.Is(err, ErrProtection) {
			t.Errorf("%s: got %v", offer, err)
		}
	}
}

func FuzzDigestChallenge(f *testing.F) {
	f.Add(rfcChallenge)
	f.Add(`realm="0",nonce="a\"b",qop="auth-int, auth-conf",maxbuf=300,cipher="3des,rc4",algorithm=md5-sess`)
	f.Add(`nonce=n,algorithm=md5-sess,qop=auth-int,maxbuf=-1`)
	f.Add(`nonce="open\`)
	f.Add(rfcChallenge + strings.Repeat(",", maxChallenge))
	f.Fuzz(func(t *testing.T, challenge string) {
		d := rfcLogin(Privacy, Integrity, Auth)
		_, err := d.Step([]byte(challenge))
		if d.Layer() != nil || err == nil && (len(challenge) > maxChallenge || d.layer.MaxWrap() <= 0) {
			t.Errorf("%q was accepted", challenge)
		}
		if len(challenge) < maxChallenge/3 {
			if directives, err := parseDirectives("a=" + quote(challenge) + ",b=c"); err != nil || directives["a"] != challenge || directives["b"] != "c" {
				t.Errorf("%q comes back as %q, %v", challenge, directives, err)
			}
		}
	})
}

var ciphers = []string{"", "3des", "des", "rc4", "rc4-56", "rc4-40"}

// loopback is a layer that reads what it has written.
func loopback(cipher string) Layer {
	return &digestLayer{Privacy, minBuffer, newDigestHalf([16]byte{1}, "a", cipher), newDigestHalf([16]byte{1}, "a", cipher)}
}

func FuzzDigestUnwrap(f *testing.F) {
	for i := range ciphers {
		f.Add(byte(i), []byte("a message"), uint16(3*i))
		f.Add(byte(i), make([]byte, 22), uint16(200))
		f.Add(byte(i), []byte{}, uint16(0))
	}
	f.Fuzz(func(t *testing.T, choice byte, message []byte, bit uint16) {
		cipher := ciphers[int(choice)%len(ciphers)]
		if _, err := loopback(cipher).Unwrap(message); err == nil {
			t.Errorf("%q: %x passes for a token", cipher, message)
		}
		layer := loopback(cipher)
		token, _ := layer.Wrap(message)
		if got, err := layer.Unwrap(token); err != nil || !bytes.Equal(got, message) || len(token) > len(message)+digestOverhead {
			t.Errorf("%q: %x comes back as %x, %v", cipher, message, got, err)
		}
		if _, err := layer.Unwrap(token); err == nil {
			t.Errorf("%q: a repeated token passes", cipher)
		}
		token[int(bit/8)%len(token)] ^= 1 << (bit % 8)
		if _, err := loopback(cipher).Unwrap(token); err == nil {
			t.Errorf("%q: a token with a changed bit passes", cipher)
		}
	})
}

func TestStream(t *testing.T) {
	var wire bytes.Buffer
	message := bytes.Repeat([]byte("text"), 1000)
	if _, err := NewStream(&wire, loopback("3des")).Write(message); err != nil {
		t.Fatal(err)
	}
	read := func(content []byte) ([]byte, error) {
		return io.ReadAll(NewStream(bytes.NewBuffer(slices.Clone(content)), loopback("3des")))
	}
	if got, err := read(wire.Bytes()); err != nil || !bytes.Equal(got, message) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	if _, err := read(wire.Bytes()[:wire.Len()-1]); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut stream gives %v", err)
	}
	if _, err := read([]byte("\xff\xff\xff\xff")); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a huge token gives %v", err)
	}
	for wire.Len() > 0 {
		if _, err := ReadFrame(&wire, minBuffer); err != nil {
			t.Fatalf("a token does not fit the server's buffer: %v", err)
		}
	}
}
