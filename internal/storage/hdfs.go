package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// hdfsStore asks the NameNode about names over our own RPC, which has contexts,
// failover and overlapping calls. Content goes through colinmarc/hdfs.
type hdfsStore struct {
	*nameNodes
	conf *hadoop.Conf
	user *hadoop.User
	// blockSize and replication are the client's to choose.
	blockSize, replication int64

	mu       sync.Mutex
	defaults *wire.Fields
	idle     []*channel
}

func newHDFS(conf *hadoop.Conf, user *hadoop.User, root Path) (store, error) {
	nodes, err := newNameNodes(conf, user, root)
	if err != nil {
		return nil, err
	}
	blockSize, err1 := conf.Size("dfs.blocksize", 128<<20)
	replication, err2 := conf.Int("dfs.replication", 3)
	h := &hdfsStore{nameNodes: nodes, conf: conf, user: user, blockSize: blockSize, replication: replication}
	if _, err = h.protection(false); err == nil {
		err = errors.Join(err1, err2)
	}
	return h, err
}

func pathRequest(p Path) wire.Message { return wire.Message(nil).Text(1, p.Path) }

func permission(mode fs.FileMode) wire.Message { return wire.Message(nil).Int(1, int64(mode.Perm())) }

// status returns an HdfsFileStatusProto.
func (h *hdfsStore) status(ctx context.Context, p Path) (wire.Fields, error) {
	reply, err := h.call(ctx, "getFileInfo", pathRequest(p))
	if err != nil {
		return reply, err
	}
	if !reply.Has(1) {
		return reply, fs.ErrNotExist
	}
	return reply.Message(1), reply.Err()
}

func infoOf(p Path, status wire.Fields) Info {
	info := Info{
		Path: p, Size: status.Int(3), ModTime: time.UnixMilli(status.Int(7)),
		Mode: fs.FileMode(status.Message(4).Int(1)).Perm(), Owner: status.Text(5), Replication: int(status.Int(10)),
	}
	const folder = 1
	if status.Int(1) == folder {
		info.Mode |= fs.ModeDir
	}
	return info
}

func (h *hdfsStore) stat(ctx context.Context, p Path) (Info, error) {
	status, err := h.status(ctx, p)
	if err != nil {
		return Info{}, err
	}
	return infoOf(p, status), nil
}

func (h *hdfsStore) list(ctx context.Context, dir Path) ([]Info, error) {
	var infos []Info
	for after := ""; ; {
		reply, err := h.call(ctx, "getListing", pathRequest(dir).Text(2, after).Bool(3, false))
		if err != nil {
			return nil, err
		}
		page := reply.Message(1)
		entries := page.Messages(1)
		// A file is listed as itself, with no name.
		if !reply.Has(1) || len(entries) == 1 && entries[0].Text(2) == "" {
			return nil, fs.ErrNotExist
		}
		for _, status := range entries {
			after = status.Text(2)
			infos = append(infos, infoOf(dir.Join(after), status))
		}
		if remaining := page.Int(2); remaining == 0 || len(entries) == 0 {
			return infos, reply.Err()
		}
	}
}

func (h *hdfsStore) mkdirAll(ctx context.Context, dir Path, mode fs.FileMode) error {
	_, err := h.call(ctx, "mkdirs", pathRequest(dir).Bytes(2, permission(mode)).Bool(3, true))
	return err
}

func (h *hdfsStore) chmod(ctx context.Context, p Path, mode fs.FileMode) error {
	_, err := h.call(ctx, "setPermission", pathRequest(p).Bytes(2, permission(mode)))
	return err
}

func (h *hdfsStore) rename(ctx context.Context, from, to Path) error {
	_, err := h.call(ctx, "rename2", pathRequest(from).Text(2, to.Path).Bool(3, false))
	return err
}

func (h *hdfsStore) removeAll(ctx context.Context, p Path) (bool, error) {
	reply, err := h.call(ctx, "delete", pathRequest(p).Bool(2, true))
	return err == nil && reply.Int(1) != 0, err
}

// serverDefaults returns an FsServerDefaultsProto.
func (h *hdfsStore) serverDefaults(ctx context.Context) (wire.Fields, error) {
	h.mu.Lock()
	known := h.defaults
	h.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	reply, err := h.call(ctx, "getServerDefaults", nil)
	if err != nil {
		return reply, err
	}
	defaults := reply.Message(1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.defaults = &defaults
	return defaults, nil
}

// checkPlain refuses what colinmarc/hdfs cannot read or write. A folder has the
// flags of the zone or policy that it inherits.
func checkPlain(p Path, status wire.Fields) error {
	const encrypted, erasureCoded = 2, 4
	switch flags := status.Int(18); {
	case flags&encrypted != 0 || status.Has(15):
		return diag.Refuse("%s is in an encryption zone", p)
	case flags&erasureCoded != 0:
		return diag.Refuse("%s is erasure-coded", p)
	}
	return nil
}

func (h *hdfsStore) checkWrite(ctx context.Context, dir Path) error {
	status, err := h.status(ctx, dir)
	for errors.Is(err, fs.ErrNotExist) && dir != dir.Parent() {
		dir = dir.Parent()
		status, err = h.status(ctx, dir)
	}
	if err != nil {
		return fmt.Errorf("stat %s: %w", dir, err)
	}
	if err := checkPlain(dir, status); err != nil {
		return err
	}
	return h.checkServer(ctx)
}

// checkServer refuses what only the NameNode's own settings reveal.
func (h *hdfsStore) checkServer(ctx context.Context) error {
	defaults, err := h.serverDefaults(ctx)
	if err != nil {
		return err
	}
	if h.user.Kerberos() && strings.HasPrefix(defaults.Text(9), "kms:") {
		return diag.Refuse("HDFS has a key server, for which a job needs a token")
	}
	_, err = h.protection(defaults.Int(6) != 0)
	return err
}

func (h *hdfsStore) token(ctx context.Context, renewer string) (hadoop.Token, error) {
	if err := h.checkServer(ctx); err != nil {
		return hadoop.Token{}, err
	}
	reply, err := h.call(ctx, "getDelegationToken", wire.Message(nil).Text(1, renewer))
	if err != nil {
		return hadoop.Token{}, err
	}
	if !reply.Has(1) {
		return hadoop.Token{}, errors.New("the NameNode gave none")
	}
	token := hadoop.TokenOf(reply.Message(1))
	token.Service, err = h.tokenService(ctx)
	return token, errors.Join(err, reply.Err())
}

// tokenService is the name under which Hadoop's clients look for the token.
func (h *hdfsStore) tokenService(ctx context.Context) (string, error) {
	if h.nameservice != "" {
		return "ha-hdfs:" + h.nameservice, nil
	}
	host, port, err := net.SplitHostPort(h.addresses[0])
	if err == nil && h.conf.Bool("hadoop.security.token.service.use_ip", true) {
		host, err = hadoop.HostAddress(ctx, host)
	}
	return strings.ToLower(host) + ":" + port, err
}

func (h *hdfsStore) close() {
	for c := h.takeIdle(); c != nil; c = h.takeIdle() {
		c.close()
	}
	for _, conn := range h.conns {
		conn.Close()
	}
}
