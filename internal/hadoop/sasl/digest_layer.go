package sasl

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rc4"
	"encoding/binary"
	"errors"
	"hash"
	"slices"
)

// A DIGEST-MD5 token is the message, the padding of a block cipher and a MAC,
// which Privacy encrypts, and then a trailer: the type 1 and a sequence number.
const (
	macSize        = 10
	trailerSize    = 2 + 4
	digestOverhead = des.BlockSize + macSize + trailerSize
)

type digestLayer struct {
	qop     QOP
	buffer  int
	out, in *digestHalf
}

// digestHalf is the state of one direction. Its cipher runs on from one message to the next.
type digestHalf struct {
	sequence uint32
	mac      hash.Hash
	// At most one of stream and the pair of block modes is set.
	stream           cipher.Stream
	encrypt, decrypt cipher.BlockMode
}

func newDigestHalf(sessionKey [md5.Size]byte, direction, cipherName string) *digestHalf {
	signing := md5.Sum([]byte(string(sessionKey[:]) + "Digest session key to " + direction + " signing key magic constant"))
	half := &digestHalf{mac: hmac.New(md5.New, signing[:])}
	strength := len(sessionKey)
	switch cipherName {
	case "rc4-40":
		strength = 5
	case "rc4-56":
		strength = 7
	}
	key := md5.Sum([]byte(string(sessionKey[:strength]) + "Digest H(A1) to " + direction + " sealing key magic constant"))
	// The constructors only fail on a key of the wrong size.
	var block cipher.Block
	switch cipherName {
	case "rc4", "rc4-40", "rc4-56":
		half.stream, _ = rc4.NewCipher(key[:])
	case "des":
		block, _ = des.NewCipher(desKey(key[:7]))
	case "3des":
		block, _ = des.NewTripleDESCipher(slices.Concat(desKey(key[:7]), desKey(key[7:14]), desKey(key[:7])))
	}
	if block != nil {
		half.encrypt, half.decrypt = cipher.NewCBCEncrypter(block, key[8:]), cipher.NewCBCDecrypter(block, key[8:])
	}
	return half
}

// desKey spreads 56 bits over eight bytes. DES ignores the lowest bit of each.
func desKey(seven []byte) []byte {
	bits := binary.BigEndian.Uint64(append([]byte{0}, seven...))
	key := make([]byte, 8)
	for i := range key {
		key[i] = byte(bits>>(49-7*i)) << 1
	}
	return key
}

// next returns the MAC and the trailer of the next message.
func (h *digestHalf) next(message []byte) (mac, trailer []byte) {
	trailer = binary.BigEndian.AppendUint32([]byte{0, 1}, h.sequence)
	h.sequence++
	h.mac.Reset()
	h.mac.Write(trailer[2:])
	h.mac.Write(message)
	return h.mac.Sum(nil)[:macSize], trailer
}

func (l *digestLayer) QOP() QOP     { return l.qop }
func (l *digestLayer) MaxWrap() int { return l.buffer - digestOverhead }

func (l *digestLayer) Wrap(message []byte) ([]byte, error) {
	mac, trailer := l.out.next(message)
	var padding []byte
	if l.out.encrypt != nil {
		size := des.BlockSize - (len(message)+macSize)%des.BlockSize
		padding = bytes.Repeat([]byte{byte(size)}, size)
	}
	token := slices.Concat(message, padding, mac, trailer)
	switch body := token[:len(token)-trailerSize]; {
	case l.out.encrypt != nil:
		l.out.encrypt.CryptBlocks(body, body)
	case l.out.stream != nil:
		l.out.stream.XORKeyStream(body, body)
	}
	return token, nil
}

var errTampered = errors.New("a message from the server was changed, lost or repeated on its way")

func (l *digestLayer) Unwrap(token []byte) ([]byte, error) {
	if len(token) < macSize+trailerSize {
		return nil, errTampered
	}
	body := slices.Clone(token[:len(token)-trailerSize])
	end, padded := len(body)-macSize, true
	switch {
	case l.in.decrypt != nil && len(body)%des.BlockSize != 0:
		return nil, errTampered
	case l.in.decrypt != nil:
		l.in.decrypt.CryptBlocks(body, body)
		size := int(body[end-1])
		// Bad padding takes the same course as a bad MAC, so that neither can be told from the other.
		if padded = size > 0 && size <= des.BlockSize && bytes.HasSuffix(body[:end], bytes.Repeat(body[end-1:end], size)); padded {
			end -= size
		}
	case l.in.stream != nil:
		l.in.stream.XORKeyStream(body, body)
	}
	mac, trailer := l.in.next(body[:end])
	if !hmac.Equal(mac, body[len(body)-macSize:]) || !bytes.HasSuffix(token, trailer) || !padded {
		return nil, errTampered
	}
	return body[:end], nil
}
