package hdfs

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop/delegation"
	"github.com/firesteel-spark/firesteel/internal/hadoop/web"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// In an encryption zone, the client encrypts a file's content with AES in
// counter mode. Each file has a key of its own, which the NameNode only holds
// encrypted. The key management server (KMS) decrypts it for those who may.

// maxKeyReply is a thousand times the size of the KMS's reply.
const maxKeyReply = 128 << 10

// KeyProvider returns the URI of what holds the keys of encryption zones, or "".
func (c *Client) KeyProvider(ctx context.Context) (string, error) {
	if !c.conf.Bool("dfs.client.ignore.namenode.default.kms.uri", false) {
		defaults, err := c.serverDefaults(ctx)
		if err != nil {
			return "", err
		}
		if uri := defaults.Text(defaultsKeyProvider); uri != "" {
			return uri, nil
		}
	}
	return c.conf.Get("hadoop.security.key.provider.path", ""), nil
}

// CheckZone returns a *diag.NeedsJVM unless we have the cipher of the
// encryption zone that dir is in, and can log in to its KMS.
func (c *Client) CheckZone(ctx context.Context, dir string) error {
	if zone, err := c.fetch(ctx, "getEZForPath", pathRequest(dir)); err != nil || zone.Int(zoneSuite) != suiteAES {
		return diag.Refuse("%s is in an encryption zone that is not known to use AES", dir)
	}
	// This asks about no key at all. Any answer, even that we may not ask, comes after a login.
	return c.askKMS(ctx, func(ctx context.Context, client *web.Client, endpoint string) (*http.Response, error) {
		return client.Get(ctx, endpoint+"keys/metadata", nil)
	}, func(int, []byte) error { return nil })
}

// askKMS sends a request to each of the KMS's servers, until one gives a reply for read.
func (c *Client) askKMS(ctx context.Context, send func(context.Context, *web.Client, string) (*http.Response, error), read func(status int, body []byte) error) error {
	provider, err := c.KeyProvider(ctx)
	if err != nil {
		return err
	}
	if !delegation.IsKMS(provider) {
		return diag.Refuse("the keys of the encryption zone are not on a KMS")
	}
	endpoints, err1 := delegation.KMSEndpoints(provider)
	timeout, err2 := c.conf.Duration("hadoop.security.kms.client.timeout", time.Minute, time.Second)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	for _, endpoint := range endpoints {
		attempt, cancel := context.WithTimeout(ctx, cmp.Or(timeout, time.Minute))
		status, body, failure := readResponse(send(attempt, c.web, endpoint))
		cancel()
		switch {
		case failure != nil:
			err = failure
		case status == http.StatusUnauthorized:
			return diag.Refuse("the KMS %s did not accept the login", provider)
		case status >= http.StatusInternalServerError:
			err = keyServerError(status, body)
		default:
			return read(status, body)
		}
	}
	return fmt.Errorf("the KMS %s: %w", provider, err)
}

func readResponse(response *http.Response, err error) (status int, body []byte, _ error) {
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxKeyReply))
	return response.StatusCode, body, err
}

func keyServerError(status int, body []byte) error {
	var reply struct{ RemoteException struct{ Message string } }
	_ = json.Unmarshal(body, &reply) // An error page is often HTML.
	return fmt.Errorf("status %d: %.500s", status, cmp.Or(reply.RemoteException.Message, http.StatusText(status)))
}

// fileCipher returns the key stream of a file from an offset on, given its FileEncryptionInfoProto.
func (c *Client) fileCipher(ctx context.Context, info wire.Fields, offset int64) (cipher.Stream, error) {
	iv := info.Bytes(encryptionIV)
	if info.Int(encryptionSuite) != suiteAES || len(iv) != aes.BlockSize {
		return nil, diag.Refuse("the encryption zone does not use AES")
	}
	key, err := c.decryptKey(ctx, info)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("the key from the KMS: %w", err)
	}
	return counterMode(block, iv, offset), nil
}

func (c *Client) decryptKey(ctx context.Context, info wire.Fields) (key []byte, err error) {
	name := info.Text(encryptionKeyName)
	request, err := json.Marshal(map[string]any{"name": name, "iv": info.Bytes(encryptionIV), "material": info.Bytes(encryptionKey)})
	if err != nil {
		return nil, err
	}
	resource := "keyversion/" + url.PathEscape(info.Text(encryptionKeyVersion)) + "/_eek?eek_op=decrypt"
	err = c.askKMS(ctx, func(ctx context.Context, client *web.Client, endpoint string) (*http.Response, error) {
		return client.Post(ctx, endpoint+resource, "application/json", request)
	}, func(status int, body []byte) (err error) {
		var reply struct{ Material string }
		if status != http.StatusOK || json.Unmarshal(body, &reply) != nil {
			return fmt.Errorf("the KMS did not decrypt a key of the zone key %s: %w", name, keyServerError(status, body))
		}
		key, err = base64.RawURLEncoding.DecodeString(strings.TrimRight(reply.Material, "="))
		return err
	})
	return key, err
}

// counterMode returns the key stream from an offset on. The counter is the IV plus the number of the cipher's block.
func counterMode(block cipher.Block, iv []byte, offset int64) cipher.Stream {
	low, carry := bits.Add64(binary.BigEndian.Uint64(iv[8:]), uint64(offset/aes.BlockSize), 0)
	stream := cipher.NewCTR(block, binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, binary.BigEndian.Uint64(iv)+carry), low))
	skipped := make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	return stream
}
