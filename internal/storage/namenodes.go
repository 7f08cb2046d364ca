package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// nameNodes are the one NameNode of an address, or all those of a nameservice.
type nameNodes struct {
	// nameservice is empty without high availability.
	nameservice string
	addresses   []string
	conns       []*rpc.Conn
	// active is the one that answered last.
	active atomic.Int64
	// attempts limits a call. After each round it pauses, twice as long as the last time.
	attempts        int64
	pause, maxPause time.Duration
}

func newNameNodes(conf *hadoop.Conf, user *hadoop.User, root Path) (*nameNodes, error) {
	host, port := root.hostPort()
	if host == "" {
		return nil, errors.New("an hdfs: path has no host, and fs.defaultFS is not on HDFS")
	}
	n := &nameNodes{}
	var err error
	if conf.Get("dfs.client.failover.proxy.provider."+host, "") != "" {
		err = n.configureNameservice(conf, host)
	} else {
		err = n.configureSingle(conf, net.JoinHostPort(host, cmp.Or(port, "8020")))
	}
	if err != nil {
		return nil, err
	}
	const principalKey = "dfs.namenode.kerberos.principal"
	if user.Kerberos() && conf.Get(principalKey, "") == "" && conf.Changed(principalKey+".pattern") {
		return nil, diag.Refuse("only %s.pattern names the NameNode", principalKey)
	}
	for _, address := range n.addresses {
		n.conns = append(n.conns, rpc.New(conf, user, rpc.Server{
			Address: address, Protocol: "org.apache.hadoop.hdfs.protocol.ClientProtocol", Principal: conf.Get(principalKey, ""),
		}))
	}
	return n, rpc.Check(conf)
}

func (n *nameNodes) configureSingle(conf *hadoop.Conf, address string) error {
	retries, err1 := conf.Int("ipc.client.connect.max.retries", 10)
	pause, err2 := conf.Duration("ipc.client.connect.retry.interval", time.Second, time.Millisecond)
	n.addresses, n.attempts, n.pause, n.maxPause = []string{address}, retries+1, pause, pause
	return errors.Join(err1, err2)
}

func (n *nameNodes) configureNameservice(conf *hadoop.Conf, name string) error {
	const failover = "dfs.client.failover."
	// These differ in which NameNode they ask first, and all end at the active one.
	known := []string{"ConfiguredFailoverProxyProvider", "RequestHedgingProxyProvider", "ObserverReadProxyProvider"}
	provider := conf.Get(failover+"proxy.provider."+name, "")
	if !slices.Contains(known, strings.TrimPrefix(provider, "org.apache.hadoop.hdfs.server.namenode.ha.")) {
		return diag.Refuse("%sproxy.provider.%s is %s", failover, name, provider)
	}
	if conf.Bool(failover+"resolve-needed."+name, false) {
		return diag.Refuse("%sresolve-needed.%s is true", failover, name)
	}
	for _, id := range conf.List("dfs.ha.namenodes." + name) {
		if address := conf.Get("dfs.namenode.rpc-address."+name+"."+id, ""); address != "" {
			host, port := Path{Authority: strings.TrimPrefix(address, "hdfs://")}.hostPort()
			n.addresses = append(n.addresses, net.JoinHostPort(host, cmp.Or(port, "8020")))
		}
	}
	if len(n.addresses) == 0 {
		return fmt.Errorf("the nameservice %s has no NameNode: see dfs.ha.namenodes.%[1]s and dfs.namenode.rpc-address.%[1]s.*", name)
	}
	attempts, err1 := conf.Int(failover+"max.attempts", 15)
	pause, err2 := conf.Duration(failover+"sleep.base.millis", 500*time.Millisecond, time.Millisecond)
	maxPause, err3 := conf.Duration(failover+"sleep.max.millis", 15*time.Second, time.Millisecond)
	n.nameservice, n.attempts, n.pause, n.maxPause = name, attempts+1, pause, maxPause
	return errors.Join(err1, err2, err3)
}

// call asks the active NameNode, and returns its reply.
func (n *nameNodes) call(ctx context.Context, method string, request wire.Message) (wire.Fields, error) {
	first, count, pause := n.active.Load(), int64(len(n.conns)), n.pause
	for attempt := int64(1); ; attempt++ {
		index := (first + attempt - 1) % count
		reply, err := n.conns[index].Call(ctx, method, request)
		if _, thrown := errors.AsType[*rpc.RemoteError](err); !n.passes(method, err) && (err == nil || thrown) {
			n.active.Store(index)
		}
		if err == nil {
			fields := wire.Parse(reply)
			return fields, fields.Err()
		}
		if !n.passes(method, err) || attempt >= n.attempts || ctx.Err() != nil {
			return wire.Fields{}, classify(err)
		}
		if attempt%count == 0 {
			if err := clock.Sleep(ctx, pause); err != nil {
				return wire.Fields{}, err
			}
			pause = min(2*pause, n.maxPause)
		}
	}
}

// passes reports whether another attempt is safe and may fare better.
func (n *nameNodes) passes(method string, err error) bool {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound && n.nameservice == "" {
		return false
	}
	switch {
	case errors.Is(err, rpc.ErrAuth):
		return false
	case errors.Is(err, rpc.ErrReplyLost):
		return n.nameservice != "" && method != "rename2" // The other calls can be repeated.
	case rpc.Threw(err, "StandbyException"), rpc.Threw(err, "ObserverRetryOnActiveException"):
		return n.nameservice != ""
	}
	return errors.Is(err, rpc.ErrNotSent) || rpc.Threw(err, "RetriableException")
}

// classified keeps the server's words, and matches one of fs's errors too.
type classified struct {
	error
	kind error
}

func (c classified) Unwrap() []error { return []error{c.error, c.kind} }

func classify(err error) error {
	switch {
	case rpc.Threw(err, "FileNotFoundException"):
		return classified{err, fs.ErrNotExist}
	case rpc.Threw(err, "FileAlreadyExistsException"):
		return classified{err, fs.ErrExist}
	case rpc.Threw(err, "AccessControlException") && strings.Contains(err.Error(), "is not a directory"):
		return classified{err, fs.ErrNotExist}
	case rpc.Threw(err, "AccessControlException"):
		return classified{err, fs.ErrPermission}
	}
	return err
}
