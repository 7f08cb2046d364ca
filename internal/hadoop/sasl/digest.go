package sasl

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// DigestOptions describe a DIGEST-MD5 login.
type DigestOptions struct {
	// Username and Password are ASCII: Hadoop sends both in base64.
	Username, Password string
	// Protocol and Server make up the digest-uri.
	Protocol, Server string
	// QOP lists the acceptable protections, the preferred one first.
	QOP []QOP
	// Cipher is for Privacy: 3des, rc4, des, rc4-56 or rc4-40. If it is empty,
	// the first of these that the server offers is taken, as in Java.
	Cipher string
}

// NewDigest returns the DIGEST-MD5 mechanism. It takes two steps: the server's
// challenge, and then its proof, to which there is no response.
func NewDigest(options DigestOptions) Mechanism {
	return &digest{DigestOptions: options, clientNonce: rand.Text()}
}

type digest struct {
	DigestOptions
	clientNonce string
	// proof is the rspauth that the server owes, once it has been answered.
	proof  string
	layer  Layer
	proved bool
}

func (d *digest) Layer() Layer {
	if !d.proved {
		return nil
	}
	return d.layer
}

func (d *digest) Step(challenge []byte) ([]byte, error) {
	directives, err := parseDirectives(string(challenge))
	switch {
	case d.proved:
		return nil, errFinished
	case err != nil:
		return nil, err
	case d.proof == "":
		return d.respond(directives)
	case subtle.ConstantTimeCompare([]byte(directives["rspauth"]), []byte(d.proof)) != 1:
		return nil, errors.New("the server did not prove that it knows the token's password")
	}
	d.proved = true
	return nil, nil
}

func (d *digest) respond(challenge map[string]string) ([]byte, error) {
	nonce, realm := challenge["nonce"], cmp.Or(challenge["realm"], d.Server)
	buffer, err := strconv.Atoi(cmp.Or(challenge["maxbuf"], strconv.Itoa(receiveBuffer)))
	if nonce == "" || challenge["algorithm"] != "md5-sess" || err != nil || buffer < minBuffer {
		return nil, errChallenge
	}
	qop, err := choose(d.QOP, splitOptions[QOP](cmp.Or(challenge["qop"], string(Auth))))
	if err != nil {
		return nil, err
	}
	cipher := ""
	if qop == Privacy {
		if cipher, err = d.chooseCipher(splitOptions[string](challenge["cipher"])); err != nil {
			return nil, err
		}
	}
	secret := md5.Sum([]byte(d.Username + ":" + realm + ":" + d.Password))
	sessionKey := md5.Sum([]byte(string(secret[:]) + ":" + nonce + ":" + d.clientNonce))
	uri := d.Protocol + "/" + d.Server
	sign := func(method string) string {
		a2 := method + ":" + uri
		if qop != Auth {
			a2 += ":" + strings.Repeat("0", 32)
		}
		return md5Hex(strings.Join([]string{hex.EncodeToString(sessionKey[:]), nonce, "00000001", d.clientNonce, string(qop), md5Hex(a2)}, ":"))
	}
	d.proof = sign("")
	d.layer = &digestLayer{
		qop: qop, buffer: min(buffer, maxToken),
		out: newDigestHalf(sessionKey, "client-to-server", cipher), in: newDigestHalf(sessionKey, "server-to-client", cipher),
	}
	response := fmt.Appendf(nil, "username=%s,realm=%s,nonce=%s,nc=00000001,cnonce=%s,digest-uri=%s,maxbuf=%d,response=%s,qop=%s",
		quote(d.Username), quote(realm), quote(nonce), quote(d.clientNonce), quote(uri), receiveBuffer, sign("AUTHENTICATE"), qop)
	if challenge["charset"] != "" {
		response = append(response, ",charset=utf-8"...)
	}
	if cipher != "" {
		response = append(response, ",cipher="+quote(cipher)...)
	}
	return response, nil
}

func (d *digest) chooseCipher(offered []string) (string, error) {
	for _, name := range []string{"3des", "rc4", "des", "rc4-56", "rc4-40"} {
		if slices.Contains(offered, name) && (d.Cipher == "" || d.Cipher == name) {
			return name, nil
		}
	}
	return "", fmt.Errorf("%w: it offers the ciphers %q, and the configuration asks for %s", ErrProtection, offered, cmp.Or(d.Cipher, "any of RFC 2831"))
}

func md5Hex(text string) string {
	sum := md5.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}

func quote(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

func splitOptions[T ~string](list string) []T {
	var options []T
	for option := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		options = append(options, T(option))
	}
	return options
}

// maxChallenge is the limit in RFC 2831.
const maxChallenge = 2048

var errChallenge = errors.New("the server's DIGEST-MD5 challenge is malformed")

// parseDirectives reads name=value pairs between commas, where a value may be
// quoted. Of a name that is repeated, as realm may be, the first value counts.
func parseDirectives(text string) (map[string]string, error) {
	if len(text) > maxChallenge {
		return nil, errChallenge
	}
	const space = " \t\r\n"
	directives := map[string]string{}
	for {
		if text = strings.TrimLeft(text, space+","); text == "" {
			return directives, nil
		}
		name, rest, assigns := strings.Cut(text, "=")
		value, rest, whole := cutValue(strings.TrimLeft(rest, space))
		if !assigns || !whole {
			return nil, errChallenge
		}
		name = strings.ToLower(strings.TrimRight(name, space))
		if _, repeated := directives[name]; !repeated {
			directives[name] = value
		}
		text = rest
	}
}

func cutValue(text string) (value, rest string, whole bool) {
	if !strings.HasPrefix(text, `"`) {
		value, rest, _ = strings.Cut(text, ",")
		return strings.TrimSpace(value), rest, true
	}
	var unquoted []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return "", "", false
}
