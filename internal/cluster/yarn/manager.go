package yarn

import (
	"context"
	"errors"
	"fmt"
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
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// A manager is the ResourceManager: one server, or several of which one is
// active. It is safe for concurrent use.
type manager struct {
	servers []server
	active  atomic.Int32
	log     *sparklog.Logger
	// patience is how long a call looks for an active server, or negative for
	// ever. longestPause is the most that it rests between rounds.
	patience, longestPause time.Duration
	kerberosName           string
}

type server struct {
	*rpc.Conn
	id, address string
	// web is the root URL of the server's web pages.
	web string
}

func newManager(conf *hadoop.Conf, user *hadoop.User, log *sparklog.Logger) (*manager, error) {
	ids, err := serverIDs(conf)
	if err != nil {
		return nil, err
	}
	m := &manager{log: log, kerberosName: conf.Get("yarn.resourcemanager.principal", "")}
	patience, err1 := conf.Int("yarn.resourcemanager.connect.max-wait.ms", 900_000)
	pause, err2 := conf.Int("yarn.resourcemanager.connect.retry-interval.ms", 30_000)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	m.patience, m.longestPause = time.Duration(patience)*time.Millisecond, time.Duration(pause)*time.Millisecond
	for _, id := range ids {
		s := server{id: id, address: serverAddress(conf, "address", id, "8032")}
		if s.address == "" {
			return nil, fmt.Errorf("yarn.resourcemanager.ha.rm-ids names %s, but yarn.resourcemanager.hostname.%[1]s is not set", id)
		}
		s.web = "http://" + serverAddress(conf, "webapp.address", id, "8088")
		if conf.Get("yarn.http.policy", "") == "HTTPS_ONLY" {
			s.web = "https://" + serverAddress(conf, "webapp.https.address", id, "8090")
		}
		s.Conn = rpc.New(conf, user, rpc.Server{
			Address: s.address, Protocol: "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB", Principal: m.kerberosName,
		})
		m.servers = append(m.servers, s)
	}
	return m, nil
}

// serverIDs returns the ids of the servers: a single empty one without high availability.
func serverIDs(conf *hadoop.Conf) ([]string, error) {
	if conf.Bool("yarn.federation.enabled", false) {
		return nil, diag.Refuse("yarn.federation.enabled is true")
	}
	if !conf.Bool("yarn.resourcemanager.ha.enabled", false) {
		return []string{""}, nil
	}
	// These differ only in how they find the active one among the configured servers.
	plain := []string{"ConfiguredRMFailoverProxyProvider", "RequestHedgingRMFailoverProxyProvider", "AutoRefreshRMFailoverProxyProvider"}
	provider := conf.Get("yarn.client.failover-proxy-provider", plain[0])
	if !slices.Contains(plain, strings.TrimPrefix(provider, "org.apache.hadoop.yarn.client.")) {
		return nil, diag.Refuse("yarn.client.failover-proxy-provider is %s", provider)
	}
	ids := conf.List("yarn.resourcemanager.ha.rm-ids")
	if len(ids) == 0 {
		return nil, errors.New("yarn.resourcemanager.ha.enabled is true, but yarn.resourcemanager.ha.rm-ids is not set")
	}
	return ids, nil
}

// serverAddress returns host:port of one of a server's services, or "".
func serverAddress(conf *hadoop.Conf, service, id, port string) string {
	if id != "" {
		id = "." + id
	}
	address := conf.Get("yarn.resourcemanager."+service+id, conf.Get("yarn.resourcemanager.hostname"+id, ""))
	if _, _, err := net.SplitHostPort(address); err != nil && address != "" {
		return net.JoinHostPort(address, port)
	}
	return address
}

func (m *manager) current() server { return m.servers[m.active.Load()] }

// principal is the Kerberos name of the active server.
func (m *manager) principal(ctx context.Context) string {
	return hadoop.ServerPrincipal(ctx, m.kerberosName, m.current().address)
}

func (m *manager) setCaller(caller string) {
	for _, s := range m.servers {
		s.SetCaller(caller)
	}
}

func (m *manager) close() (err error) {
	for _, s := range m.servers {
		err = errors.Join(err, s.Close())
	}
	return err
}

// ask makes a call that does no harm when it is repeated.
func (m *manager) ask(ctx context.Context, method string, request wire.Message) (wire.Fields, error) {
	return m.call(ctx, method, request, func(err error) bool { return unserved(err) || errors.Is(err, rpc.ErrReplyLost) })
}

// unserved reports whether a call did not run, and might at another time or server.
func unserved(err error) bool {
	return errors.Is(err, rpc.ErrNotSent) && !errors.Is(err, rpc.ErrAuth) ||
		rpc.Threw(err, "StandbyException") || rpc.Threw(err, "RetriableException")
}

// call goes round the servers for as long as again says so and patience lasts.
// Hadoop rests the whole retry interval, 30 s, from the first failure on.
func (m *manager) call(ctx context.Context, method string, request wire.Message, again func(error) bool) (wire.Fields, error) {
	start, pause := time.Now(), backoff{next: 100 * time.Millisecond, longest: m.longestPause}
	for tries := 1; ; tries++ {
		index := m.active.Load()
		reply, err := m.servers[index].Call(ctx, method, request)
		if err == nil || ctx.Err() != nil || !again(err) {
			return wire.Parse(reply), err
		}
		next := (index + 1) % int32(len(m.servers))
		m.active.CompareAndSwap(index, next)
		if tries%len(m.servers) == 0 {
			if m.patience >= 0 && time.Since(start) >= m.patience {
				return wire.Parse(nil), diag.Hint(fmt.Errorf("no ResourceManager answers: %w", err),
					"yarn.resourcemanager.connect.max-wait.ms sets how long to keep trying")
			}
			m.log.Info(sparkLogger, "Retrying connect to the ResourceManager: %v", err)
			if pause.wait(ctx) != nil {
				return wire.Parse(nil), err
			}
		}
		if next != index {
			m.log.Info("ConfiguredRMFailoverProxyProvider", "Failing over to %s", m.servers[next].id)
		}
	}
}

// A backoff waits twice as long each time, up to a limit.
type backoff struct{ next, longest time.Duration }

// polling is for a change that takes milliseconds, for which Hadoop sleeps 200.
func polling() backoff { return backoff{next: time.Millisecond, longest: 200 * time.Millisecond} }

func (b *backoff) wait(ctx context.Context) error {
	pause := min(b.next, b.longest)
	b.next = 2 * pause
	return clock.Sleep(ctx, pause)
}
