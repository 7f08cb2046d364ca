package kerberos

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A Context is the initiator's side of a GSS-API security context (RFC 4121).
// It has a key of its own, and both sides number their tokens from zero. Wrap
// and Unwrap may run beside each other.
type Context struct {
	cipher         etype.EType
	key            types.EncryptionKey
	sent, received uint64
}

// Initiate returns the token that opens a context with the ticket's service.
func (t Ticket) Initiate() ([]byte, *Context, error) {
	cipher, err := crypto.GetEtype(t.key.KeyType)
	if err != nil {
		return nil, nil, err
	}
	subkey := types.EncryptionKey{KeyType: t.key.KeyType, KeyValue: make([]byte, len(t.key.KeyValue))}
	_, _ = rand.Read(subkey.KeyValue) // It never fails.

	// In the place of a checksum stand 16 bytes of channel bindings, here none, and flags.
	const bindingsSize, replay, sequence, confidentiality, integrity = 16, 4, 8, 16, 32
	flags := make([]byte, 4+bindingsSize+4)
	flags[0], flags[4+bindingsSize] = bindingsSize, replay|sequence|confidentiality|integrity
	request, err := t.apRequest(keyusage.AP_REQ_AUTHENTICATOR, types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: flags}, subkey)
	if err != nil {
		return nil, nil, err
	}
	mechanism, err := asn1.Marshal(asn1.ObjectIdentifier{1, 2, 840, 113554, 1, 2, 2})
	const apRequestID = "\x01\x00"
	return asn1tools.AddASNAppTag(slices.Concat(mechanism, []byte(apRequestID), request), 0), &Context{cipher: cipher, key: subkey}, err
}

// A wrap token starts with its id, flags, a filler, the count of extra bytes
// (EC), the count by which the rest is rotated (RRC), and a sequence number.
const (
	headerSize                            = 16
	flagsAt, extraAt, rotatedAt, numberAt = 2, 4, 6, 8

	sentByAcceptor, sealedFlag = 1, 2
)

// WrapOverhead is the most that Wrap adds to a message: two headers, a
// confounder and the longest checksum.
const WrapOverhead = 2*headerSize + 16 + 24

func wrapHeader(flags byte, extra int, number uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{0x05, 0x04, flags, 0xff, byte(extra >> 8), byte(extra), 0, 0}, number)
}

// Wrap signs a message, and encrypts it too if seal is true.
func (c *Context) Wrap(message []byte, seal bool) ([]byte, error) {
	number := c.sent
	c.sent++
	if seal {
		header := wrapHeader(sealedFlag, 0, number)
		_, sealed, err := c.cipher.EncryptMessage(c.key.KeyValue, slices.Concat(message, header), keyusage.GSSAPI_INITIATOR_SEAL)
		return append(header, sealed...), err
	}
	checksum, err := c.cipher.GetChecksumHash(c.key.KeyValue, slices.Concat(message, wrapHeader(0, 0, number)), keyusage.GSSAPI_INITIATOR_SEAL)
	return slices.Concat(wrapHeader(0, len(checksum), number), message, checksum), err
}

var errTampered = errors.New("a message from the server was changed, lost or repeated on its way")

// Unwrap returns the message in the acceptor's next token, and whether it was encrypted.
func (c *Context) Unwrap(token []byte) (message []byte, sealed bool, err error) {
	if len(token) <= headerSize {
		return nil, false, errTampered
	}
	flags, extra := token[flagsAt], int(binary.BigEndian.Uint16(token[extraAt:]))
	header := wrapHeader(flags, extra, c.received)
	if flags&sentByAcceptor == 0 || !bytes.Equal(token[:rotatedAt], header[:rotatedAt]) || !bytes.Equal(token[numberAt:headerSize], header[numberAt:]) {
		return nil, false, errTampered
	}
	body := token[headerSize:]
	rotated := int(binary.BigEndian.Uint16(token[rotatedAt:])) % len(body)
	body = slices.Concat(body[rotated:], body[:rotated])

	var genuine bool
	if sealed = flags&sealedFlag != 0; sealed {
		// The message, the extra bytes and a copy of the header are encrypted.
		body, err = decrypt(body, c.key, keyusage.GSSAPI_ACCEPTOR_SEAL)
		body, genuine = bytes.CutSuffix(body, header)
		genuine = genuine && err == nil && extra <= len(body)
	} else if end := len(body) - extra; end >= 0 {
		// The extra bytes are the checksum.
		signed := slices.Concat(body[:end], wrapHeader(flags, 0, c.received))
		genuine = c.cipher.VerifyChecksum(c.key.KeyValue, signed, body[end:], keyusage.GSSAPI_ACCEPTOR_SEAL)
	}
	if !genuine {
		return nil, false, errTampered
	}
	c.received++
	return body[:len(body)-extra], sealed, nil
}

// decrypt guards gokrb5, which panics on a text too short for its checksum.
func decrypt(ciphertext []byte, key types.EncryptionKey, usage uint32) ([]byte, error) {
	cipher, err := crypto.GetEtype(key.KeyType)
	if err != nil {
		return nil, err
	}
	if len(ciphertext) <= cipher.GetConfounderByteSize()+cipher.GetHMACBitLength()/8 {
		return nil, errors.New("the encrypted part is too short")
	}
	return cipher.DecryptMessage(key.KeyValue, ciphertext, usage)
}
