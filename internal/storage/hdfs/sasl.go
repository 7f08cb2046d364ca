package hdfs

import (
	"bufio"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/sasl"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// saslMagic stands where an operation's version would, and announces a login.
const saslMagic = "\xde\xad\xbe\xef"

// firstUnprivilegedPort is the lowest that a process without root can listen on.
const firstUnprivilegedPort = 1024

// login is DIGEST-MD5 with a DataNode, by a secret that the NameNode has given to both.
type login struct {
	sasl.DigestOptions
	offerAES bool
}

// loginFor returns nil if the DataNode expects no login.
func (c *Client) loginFor(ctx context.Context, node dataNode, token []byte) (*login, error) {
	if err := c.CheckTransfer(ctx); err != nil {
		return nil, err
	}
	encode := base64.StdEncoding.EncodeToString
	options := sasl.DigestOptions{Protocol: "hdfs", Server: "0", QOP: c.protection}
	switch {
	case c.defaults.Load().Int(defaultsEncrypt) != 0:
		key, err := c.fetchOnce(ctx, "getDataEncryptionKey", &c.key)
		if err != nil {
			return nil, fmt.Errorf("getting the key for %s: %w", encryptKey, err)
		}
		// The key's id is a Java int, which may be negative.
		options.Username = fmt.Sprint(int32(key.Int(keyID)), " ", key.Text(keyPool), " ", encode(key.Bytes(keyNonce)))
		options.Password, options.Cipher = encode(key.Bytes(keySecret)), key.Text(keyAlgorithm)
		options.QOP = []sasl.QOP{sasl.Privacy}
	case len(c.protection) == 0 || node.port < firstUnprivilegedPort:
		// A DataNode that root started proves itself by its port, and speaks no SASL.
		return nil, nil //nolint:nilnil // No login is not an error.
	default:
		access := hadoop.TokenOf(wire.Parse(token))
		options.Username, options.Password = encode(access.Identifier), encode(access.Password)
	}
	return &login{options, c.offerAES && slices.Contains(options.QOP, sasl.Privacy)}, nil
}

var errUnknownKey = errors.New("it does not know the NameNode's encryption key")

func saslStep(payload []byte) wire.Message {
	return wire.Message(nil).Int(saslStatus, statusSuccess).Bytes(saslPayload, payload)
}

func exchange(conn *dataConn, opening string, message wire.Message) (wire.Fields, error) {
	if _, err := conn.Write(wire.AppendDelimited([]byte(opening), message)); err != nil {
		return wire.Fields{}, err
	}
	reply, err := readMessage(conn.Reader)
	switch status := reply.Int(saslStatus); {
	case err != nil || status == statusSuccess:
		return reply, err
	case status == saslUnknownKey:
		return reply, errUnknownKey
	}
	return reply, fmt.Errorf("it refused the login: %s", reply.Text(saslMessage))
}

// run logs in, and puts the protection that was agreed on over conn.
func (l *login) run(conn *dataConn) error {
	mechanism := sasl.NewDigest(l.DigestOptions)
	challenge, err := exchange(conn, saslMagic, saslStep(nil))
	if err != nil {
		return fmt.Errorf("starting SASL, as %s or %s asks: %w", protectionKey, encryptKey, err)
	}
	response, err := mechanism.Step(challenge.Bytes(saslPayload))
	if err != nil {
		return fmt.Errorf("%s: %w", protectionKey, err)
	}
	message := saslStep(response)
	if l.offerAES {
		message = message.Bytes(saslCipher, wire.Message(nil).Int(cipherSuite, suiteAES))
	}
	proof, err := exchange(conn, "", message)
	if err != nil {
		return err
	}
	if _, err := mechanism.Step(proof.Bytes(saslPayload)); err != nil {
		return err
	}
	layer := mechanism.Layer()
	if layer.QOP() == sasl.Privacy && proof.Has(saslCipher) {
		return useAES(conn, layer, proof.Message(saslCipher))
	}
	stream := sasl.NewStream(*conn, layer)
	conn.Reader, conn.Writer = bufio.NewReader(stream), stream
	return nil
}

// useAES encrypts conn with the DataNode's two keys. The layer only unwraps them, in this order.
func useAES(conn *dataConn, layer sasl.Layer, option wire.Fields) error {
	if option.Int(cipherSuite) != suiteAES {
		return errors.New("it chose a cipher that was not offered")
	}
	sending, err := newCTR(layer, option.Bytes(cipherInKey), option.Bytes(cipherInIV))
	if err != nil {
		return err
	}
	receiving, err := newCTR(layer, option.Bytes(cipherOutKey), option.Bytes(cipherOutIV))
	if err != nil {
		return err
	}
	conn.Reader = bufio.NewReader(cipher.StreamReader{S: receiving, R: conn.Reader})
	conn.Writer = &encryptingWriter{stream: sending, to: conn.Writer}
	return nil
}

func newCTR(layer sasl.Layer, wrappedKey, iv []byte) (cipher.Stream, error) {
	key, err := layer.Unwrap(wrappedKey)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil || len(iv) != aes.BlockSize {
		return nil, errors.New("its key is not one for AES")
	}
	return cipher.NewCTR(block, iv), nil
}

// encryptingWriter is cipher.StreamWriter without a new buffer for each packet.
type encryptingWriter struct {
	stream cipher.Stream
	to     io.Writer
	buffer []byte
}

func (w *encryptingWriter) Write(p []byte) (int, error) {
	w.buffer = slices.Grow(w.buffer[:0], len(p))[:len(p)]
	w.stream.XORKeyStream(w.buffer, p)
	return w.to.Write(w.buffer)
}
