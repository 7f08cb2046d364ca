package storage

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/delegation"
	"github.com/firesteel-spark/firesteel/internal/hadoop/web"
)

// Credentials fetches the delegation tokens that a job needs for the file
// systems of the paths, but for those that the user holds already. A viewfs
// stands for all of its targets. Without Kerberos there are none. If some
// fail, the others are returned beside the error.
func (f *FS) Credentials(ctx context.Context, renewer string, paths ...Path) (hadoop.Credentials, error) {
	var all hadoop.Credentials
	if !f.user.Kerberos() {
		return all, nil
	}
	roots, err := f.tokenRoots(paths...)
	if err != nil {
		return all, err
	}
	var (
		group sync.WaitGroup
		mu    sync.Mutex
	)
	for _, root := range roots {
		for _, fetch := range []func(context.Context, hdfsStore, string) (hadoop.Credentials, error){f.nameNodeToken, f.keyServerToken} {
			group.Go(func() {
				fetched, failure := on(f, "get a delegation token for", root, func(s store, _ Path) (hadoop.Credentials, error) {
					return fetch(ctx, s.(hdfsStore), renewer)
				})
				mu.Lock()
				defer mu.Unlock()
				all, err = all.Merge(fetched), errors.Join(err, failure)
			})
		}
	}
	group.Wait()
	return all, err
}

// tokenRoots returns each HDFS that the paths' file systems stand for. It
// refuses any other that needs a token.
func (f *FS) tokenRoots(paths ...Path) ([]Path, error) {
	var roots []Path
	for _, p := range paths {
		targets, err := f.targetRoots(f.rootOf(p))
		if err != nil {
			return nil, err
		}
		for _, root := range targets {
			if err := f.CheckToken(root); err != nil {
				return nil, err
			}
			if root.Scheme == "hdfs" && !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
	}
	return roots, nil
}

func (f *FS) nameNodeToken(ctx context.Context, h hdfsStore, renewer string) (fetched hadoop.Credentials, err error) {
	service, err := h.TokenService(ctx)
	if _, held := f.user.Credentials.Tokens[service]; held || err != nil {
		return fetched, err
	}
	token, err := h.Token(ctx, renewer)
	if err != nil {
		return fetched, err
	}
	return fetched.With(token), nil
}

// keyServerToken is for the KMS that holds the keys of encryption zones, if there is one.
func (f *FS) keyServerToken(ctx context.Context, h hdfsStore, renewer string) (fetched hadoop.Credentials, err error) {
	provider, err := h.KeyProvider(ctx)
	if _, held := f.user.Credentials.Find(delegation.KMSKind, provider); held || !delegation.IsKMS(provider) {
		return fetched, err
	}
	client := web.New(f.conf, f.user)
	defer client.Close()
	token, err := delegation.KMS(ctx, client, f.conf, provider, renewer)
	if err != nil {
		return fetched, err
	}
	alias, err := delegation.KMSAlias(ctx, f.conf, provider)
	if err != nil {
		return fetched, err
	}
	return fetched.WithAlias(alias, token), nil
}
