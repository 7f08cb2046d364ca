package bucket

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"golang.org/x/oauth2"
)

// A TokenFunc gets an access token. Its context holds the HTTP client for package oauth2.
type TokenFunc func(context.Context) (*oauth2.Token, error)

// Bearer returns a Request's Authorize for OAuth 2.0.
func (c Config) Bearer(source string, fetch TokenFunc) func(*http.Request) error {
	login := NewLogin(source, func(ctx context.Context) (string, time.Time, error) {
		token, err := fetch(context.WithValue(ctx, oauth2.HTTPClient, c.Client.HTTP(ctx)))
		if err != nil {
			return "", time.Time{}, err
		} else if token.AccessToken == "" {
			return "", time.Time{}, errors.New("the reply has no token")
		}
		c.Redactor.Hide(token.AccessToken)
		return token.AccessToken, token.Expiry, nil
	})
	return func(request *http.Request) error {
		token, err := login.Get(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
		return err
	}
}

// MetadataToken asks a virtual machine's metadata service, which answers a GET
// that has its header.
func (c Config) MetadataToken(address, header, value string) TokenFunc {
	return func(ctx context.Context) (*oauth2.Token, error) {
		var reply struct {
			AccessToken string `json:"access_token"`
			// Azure quotes the number.
			ExpiresIn json.Number `json:"expires_in"`
		}
		err := c.Client.Decode(ctx, Request{Method: http.MethodGet, URL: address, Header: http.Header{header: {value}}}, json.Unmarshal, &reply)
		seconds, _ := reply.ExpiresIn.Int64() // Without it, the token serves one request.
		return &oauth2.Token{AccessToken: reply.AccessToken, Expiry: time.Now().Add(time.Duration(seconds) * time.Second)}, err
	}
}
