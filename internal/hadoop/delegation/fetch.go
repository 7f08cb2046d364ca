// Package delegation fetches delegation tokens from web services: Hadoop's key
// management server (KMS), and YARN's timeline server.
package delegation

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/hadoop/web"
)

// maxReply is a thousand times the size of a token.
const maxReply = 1 << 20

// A service is one or more servers that issue the same tokens.
type service struct {
	endpoints []string
	// retries counts the attempts after the first, which go round the
	// endpoints with a pause after each round.
	retries        int64
	pause, timeout time.Duration
}

func (s service) fetch(ctx context.Context, client *web.Client, renewer string) (hadoop.Token, error) {
	// An empty renewer is sent too. Given none, the server makes the user the
	// renewer, and YARN then fails to renew a token that it should leave alone.
	query := url.Values{"op": {"GETDELEGATIONTOKEN"}, "renewer": {renewer}}
	count := int64(len(s.endpoints))
	for attempt := int64(0); ; attempt++ {
		token, retryable, err := s.ask(ctx, client, s.endpoints[attempt%count]+"?"+query.Encode())
		if !retryable || attempt >= s.retries || ctx.Err() != nil {
			return token, err
		}
		if (attempt+1)%count == 0 {
			if err := clock.Sleep(ctx, s.pause); err != nil {
				return hadoop.Token{}, err
			}
		}
	}
}

func (s service) ask(ctx context.Context, client *web.Client, address string) (token hadoop.Token, retryable bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	response, err := client.Get(ctx, address, nil)
	if err != nil {
		return token, rpc.Unreachable(err), err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return token, true, fmt.Errorf("%s: %w", response.Request.URL.Host, err)
	}
	if token, err = parseReply(response.StatusCode, body); err != nil {
		err = fmt.Errorf("%s: %w", response.Request.URL.Host, err)
	}
	return token, response.StatusCode >= http.StatusInternalServerError, err
}

func parseReply(status int, body []byte) (hadoop.Token, error) {
	var reply struct {
		Token           struct{ URLString string }
		RemoteException struct{ Message string }
	}
	_ = json.Unmarshal(body, &reply) // An error page is often HTML, and leaves both empty.
	switch {
	case status == http.StatusUnauthorized:
		return hadoop.Token{}, diag.Refuse("the server did not accept the login")
	case status != http.StatusOK:
		return hadoop.Token{}, fmt.Errorf("status %d: %.500s", status, cmp.Or(reply.RemoteException.Message, http.StatusText(status)))
	}
	return hadoop.ParseToken(reply.Token.URLString)
}
