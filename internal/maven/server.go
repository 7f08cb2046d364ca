package maven

import (
	"context"
	"crypto/sha1"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	parallelTransfers = 16
	connectTimeout    = 15 * time.Second
	// stallTimeout is the longest silence within a transfer. A caching proxy
	// may fetch the whole file before it sends a byte.
	stallTimeout = 2 * time.Minute
	tries        = 3
	firstPause   = 250 * time.Millisecond
)

var (
	errChecksum    = errors.New("wrong checksum")
	errDenied      = errors.New("access denied")
	errUnreachable = errors.New("unreachable")
	errTransfer    = errors.New("transfer failed")
	errStalled     = fmt.Errorf("no data for %v", stallTimeout)
)

// web is what all servers share.
type web struct {
	client *http.Client
	slots  chan struct{}
}

func newWeb(system *system) *web {
	return &web{
		slots: make(chan struct{}, parallelTransfers),
		client: &http.Client{Transport: &http.Transport{
			Proxy:               system.proxy,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: connectTimeout,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 2 * parallelTransfers,
			ReadBufferSize:      64 << 10,
		}},
	}
}

// A server is a repository behind HTTP.
type server struct {
	web  *web
	base *url.URL
	// A server that has never answered is given up after one failure to connect:
	// behind a firewall, the default repositories would delay every file.
	answered atomic.Bool
	down     atomic.Pointer[error]
}

func (s *server) address(path string) string {
	u := s.base.JoinPath(path)
	u.User, u.RawQuery = nil, ""
	return u.String()
}

func (s *server) fetch(ctx context.Context, path string, verify bool, consume func(io.Reader, int64) error) error {
	s.web.slots <- struct{}{}
	defer func() { <-s.web.slots }()
	for try, pause := 1, firstPause; ; try, pause = try+1, pause*4 {
		if down := s.down.Load(); down != nil && !s.answered.Load() {
			return *down
		}
		err := s.transfer(ctx, path, verify, consume)
		if try == tries || !errors.Is(err, errTransfer) && !errors.Is(err, errChecksum) && !errors.Is(err, errDamaged) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// transfer asks for a file and its checksum at once, to save a round trip.
func (s *server) transfer(ctx context.Context, path string, verify bool, consume func(io.Reader, int64) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	published := sync.OnceValues(func() (string, error) {
		if !verify {
			return "", nil
		}
		return s.checksum(ctx, path)
	})
	go published() //nolint:errcheck // The download asks for the result again.
	defer cancel(nil)
	defer watchdog.Stop()

	response, err := s.get(ctx, path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return consume(&download{response.Body, watchdog, sha1.New(), published}, response.ContentLength)
}

func (s *server) get(ctx context.Context, path string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.base.JoinPath(path).String(), nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header.Set("User-Agent", "Firesteel")
	if user := s.base.User; user != nil {
		// As a header, they follow a redirect within the server's domain.
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := s.web.client.Do(request)
	if err != nil {
		return nil, s.classify(errors.Unwrap(err)) // Unwrapped, it does not repeat the URL.
	}
	s.answered.Store(true)
	status := response.StatusCode
	if status == http.StatusOK {
		return response, nil
	}
	_, _ = io.CopyN(io.Discard, response.Body, 16<<10) // So that the connection is used again.
	response.Body.Close()
	switch {
	case status == http.StatusNotFound || status == http.StatusGone:
		return nil, errAbsent
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return nil, fmt.Errorf("%w (HTTP %d)", errDenied, status)
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return nil, fmt.Errorf("%w (HTTP %d)", errTransfer, status)
	}
	return nil, fmt.Errorf("HTTP %d", status)
}

func (s *server) classify(err error) error {
	var untrusted *tls.CertificateVerificationError
	var op *net.OpError
	switch {
	case errors.As(err, &untrusted):
		// A company's authority is often in Java's trust store alone.
		err = unsupported("%s: %v", s.base.Host, untrusted.Err)
	case errors.As(err, &op) && (op.Op == "dial" || op.Op == "proxyconnect") && !s.answered.Load() && !errors.Is(err, context.Canceled):
		err = fmt.Errorf("%w: %w", errUnreachable, err)
	default:
		return fmt.Errorf("%w: %w", errTransfer, err)
	}
	s.down.Store(&err)
	return err
}

// checksum returns a file's published SHA-1, or "" if there is none.
func (s *server) checksum(ctx context.Context, path string) (string, error) {
	response, err := s.get(ctx, path+".sha1")
	if errors.Is(err, errTransfer) {
		return "", err
	}
	if err != nil {
		return "", nil
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	if err != nil {
		return "", fmt.Errorf("%w: %w", errTransfer, err)
	}
	// The file's name may stand before or after the digits.
	for word := range strings.FieldsSeq(strings.TrimPrefix(string(text), "\ufeff")) {
		if sum, err := hex.DecodeString(word); err == nil && len(sum) == sha1.Size {
			return strings.ToLower(word), nil
		}
	}
	return "", nil
}

// A download is a response body that ends in an error if its checksum is wrong.
type download struct {
	body      io.Reader
	watchdog  *time.Timer
	sum       hash.Hash
	published func() (string, error)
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
	want, err := d.published()
	if err != nil {
		return n, fmt.Errorf("its checksum: %w", err)
	}
	if got := hex.EncodeToString(d.sum.Sum(nil)); want != "" && got != want {
		return n, fmt.Errorf("%w: the SHA-1 is %s, and the repository says %s", errChecksum, got, want)
	}
	return n, io.EOF
}
