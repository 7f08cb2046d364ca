package storage

import (
	"context"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/hadoop"
)

// CheckWrite returns a *diag.NeedsJVM if new files under dir would be
// erasure-coded or encrypted. It asks the server and changes nothing.
func (f *FS) CheckWrite(ctx context.Context, dir Path) error {
	s, dir, err := f.find(dir)
	if h, ok := s.(*hdfsStore); ok {
		return h.checkWrite(ctx, dir)
	}
	return err
}

// Tokens fetches one delegation token for each HDFS among the paths. Without Kerberos there are none.
func (f *FS) Tokens(ctx context.Context, renewer string, paths ...Path) ([]hadoop.Token, error) {
	if !f.user.Kerberos() {
		return nil, nil
	}
	var tokens []hadoop.Token
	var asked []store
	for _, p := range paths {
		if f.IsObjectStore(p) {
			if err := f.CheckToken(p); err != nil {
				return nil, err
			}
			continue
		}
		err := f.do("get a delegation token for", p, func(s store, _ Path) error {
			h, ok := s.(*hdfsStore)
			if !ok || slices.Contains(asked, s) {
				return nil
			}
			token, err := h.token(ctx, renewer)
			tokens, asked = append(tokens, token), append(asked, s)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return tokens, nil
}
