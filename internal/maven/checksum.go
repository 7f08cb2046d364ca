package maven

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
	"time"
)

// checksum returns a file's published SHA-1, or "" if it cannot be had: stock
// takes a file whose checksum fails to arrive.
func (s *server) checksum(ctx context.Context, path string) string {
	n := tries
	if s.checksumsFail.Load() {
		n = 1
	}
	var text []byte
	err := retry(ctx, n, func() error {
		response, err := s.get(ctx, path+".sha1")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if text, err = io.ReadAll(io.LimitReader(response.Body, 1<<10)); err != nil {
			return fmt.Errorf("%w: %w", errTransfer, err)
		}
		return nil
	})
	if errors.Is(err, errTransfer) {
		s.checksumsFail.Store(true)
	}
	// The file's name may stand before or after the digits.
	for word := range strings.FieldsSeq(strings.TrimPrefix(string(text), "\ufeff")) {
		if sum, err := hex.DecodeString(word); err == nil && len(sum) == sha1.Size {
			return strings.ToLower(word)
		}
	}
	return ""
}

// A download is a response body that ends in an error if its checksum is wrong.
type download struct {
	body      io.Reader
	watchdog  *time.Timer
	sum       hash.Hash
	published func() string
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	d.watchdog.Reset(stallTimeout)
	d.sum.Write(p[:n])
	if err == nil {
		return n, nil
	}
	if !errors.Is(err, io.EOF) {
		return n, fmt.Errorf("%w: %w", errTransfer, err)
	}
	if got, want := hex.EncodeToString(d.sum.Sum(nil)), d.published(); want != "" && got != want {
		return n, fmt.Errorf("%w: the SHA-1 is %s, and the repository says %s", errChecksum, got, want)
	}
	return n, io.EOF
}
