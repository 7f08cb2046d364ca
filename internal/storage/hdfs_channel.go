package storage

import (
	"context"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
)

// A channel is a client of colinmarc/hdfs that serves one transfer at a time.
// The library takes no context, sets no deadline and makes one call at a time,
// so each transfer has its own, and is cancelled by closing its sockets.
type channel struct {
	*hdfs.Client
	cut context.CancelFunc
}

func (c *channel) close() {
	c.cut()
	c.Close()
}

func (h *hdfsStore) takeIdle() *channel {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.idle) == 0 {
		return nil
	}
	c := h.idle[len(h.idle)-1]
	h.idle = h.idle[:len(h.idle)-1]
	return c
}

// acquire returns a channel that lasts as long as ctx. Release keeps it for
// another transfer if it is still sound.
func (h *hdfsStore) acquire(ctx context.Context) (c *channel, release func(sound bool), err error) {
	if c = h.takeIdle(); c == nil {
		if c, err = h.newChannel(ctx); err != nil {
			return nil, nil, err
		}
	}
	stop := context.AfterFunc(ctx, c.cut)
	return c, func(sound bool) {
		if !stop() || !sound {
			c.close()
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.idle = append(h.idle, c)
	}, nil
}

func (h *hdfsStore) newChannel(ctx context.Context) (*channel, error) {
	// Our own connection goes first. It finds the active NameNode, and unlike
	// the library's it checks who that is and what protection it wants.
	defaults, err := h.serverDefaults(ctx)
	if err != nil {
		return nil, err
	}
	active, encrypts := h.active.Load(), defaults.Int(6) != 0
	options := hdfs.ClientOptions{
		Addresses: []string{h.addresses[active]}, User: h.user.Name,
		UseDatanodeHostname:                h.conf.Bool("dfs.client.use.datanode.hostname", false),
		SkipSaslForPrivilegedDatanodePorts: !encrypts,
	}
	if options.DataTransferProtection, err = h.protection(encrypts); err != nil {
		return nil, err
	}
	if h.user.Kerberos() {
		principal := h.conns[active].Principal()
		ticket, err := h.user.Ticket(ctx, principal)
		if err != nil {
			return nil, err
		}
		options.KerberosClient = ticket.Client
		options.KerberosServicePrincipleName, _, _ = strings.Cut(principal, "@")
	}
	life, cut := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, cut)()
	connect, silence := rpc.Timeouts(h.conf)
	dial := func(_ context.Context, _, address string) (net.Conn, error) {
		conn, err := dialPatiently(life, address, connect, silence)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(life, func() { conn.Close() })
		return conn, nil
	}
	options.NamenodeDialFunc, options.DatanodeDialFunc = dial, dial
	client, err := hdfs.NewClient(options)
	if err != nil {
		cut()
		return nil, err
	}
	return &channel{client, cut}, nil
}

// protection returns what the library has to insist on with DataNodes: the
// most that the configuration names.
func (h *hdfsStore) protection(serverEncrypts bool) (string, error) {
	const key, encrypt = "dfs.data.transfer.protection", "dfs.encrypt.data.transfer"
	for _, class := range []string{"dfs.data.transfer.saslproperties.resolver.class", "dfs.trustedchannel.resolver.class"} {
		if h.conf.Get(class, "") != "" {
			return "", diag.Refuse("%s is set", class)
		}
	}
	level := ""
	if levels := h.conf.List(key); len(levels) > 0 && h.user.Kerberos() {
		for i := range levels {
			levels[i] = strings.ToLower(levels[i])
		}
		level = slices.Max(levels) // The three names sort by strength.
	}
	if serverEncrypts || h.conf.Bool(encrypt, false) {
		level = hdfs.DataTransferProtectionPrivacy
	}
	switch level {
	case "", hdfs.DataTransferProtectionAuthentication:
	case hdfs.DataTransferProtectionPrivacy:
		// The library's only other cipher is RC4, where Java would take 3DES.
		if h.conf.Get(encrypt+".cipher.suites", "") != "AES/CTR/NoPadding" || h.conf.Get(encrypt+".algorithm", "") == "3des" {
			return "", diag.Refuse("HDFS encrypts its transfers, and %s.cipher.suites or .algorithm is not for AES alone", encrypt)
		}
	default:
		return "", diag.Refuse("%s asks for %s", key, level)
	}
	return level, nil
}

// patientConn fails when nothing has moved either way for a while, however
// long the whole transfer takes.
type patientConn struct {
	net.Conn
	silence time.Duration
}

func dialPatiently(ctx context.Context, address string, connect, silence time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connect}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return patientConn{conn, silence}, nil
}

func (c patientConn) Read(p []byte) (int, error) {
	_ = c.Conn.SetDeadline(time.Now().Add(c.silence)) // If it is closed, Read says so.
	return c.Conn.Read(p)
}

func (c patientConn) Write(p []byte) (int, error) {
	_ = c.Conn.SetDeadline(time.Now().Add(c.silence))
	return c.Conn.Write(p)
}

// SetDeadline keeps a library from clearing the deadline.
func (patientConn) SetDeadline(time.Time) error { return nil }
