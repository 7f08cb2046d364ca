package kubeapi

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// A sessionFile keeps a TLS session from one run to the next. Resuming it spares
// the server a signature and this process a chain of certificates, which are
// half of a handshake. A server that does not know the session starts a new one.
type sessionFile struct {
	path string
	// resumed is true if the file's session is still good, so that a newer one is not worth a write.
	resumed atomic.Bool
}

type savedSession struct{ Ticket, State []byte }

// keepSessions has config resume a session of an earlier run with the same server and authorities.
func keepSessions(config *tls.Config, to endpoint, cacheDir func() (string, error)) {
	dir, err := cacheDir()
	// A session that a client certificate began would stand in for its key. A proxy has sessions of its own.
	if err != nil || to.cert != "" || to.insecure || to.proxy != "" {
		return
	}
	name := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", to.server, to.serverName, to.ca))
	file := &sessionFile{path: filepath.Join(dir, "tls-sessions", fmt.Sprintf("%.16x", name))}
	config.ClientSessionCache = file
	config.VerifyConnection = func(state tls.ConnectionState) error {
		file.resumed.Store(state.DidResume)
		return nil
	}
}

func (f *sessionFile) Get(string) (*tls.ClientSessionState, bool) {
	// Whoever could write the file could pose as the server.
	if fileutil.CheckTrusted(f.path) != nil {
		return nil, false
	}
	var saved savedSession
	if text, err := os.ReadFile(f.path); err != nil || json.Unmarshal(text, &saved) != nil {
		return nil, false
	}
	state, err := tls.ParseSessionState(saved.State)
	if err != nil {
		return nil, false
	}
	session, err := tls.NewResumptionState(saved.Ticket, state)
	return session, err == nil
}

// Put does without a cache that cannot be written. A nil session is one that has failed.
func (f *sessionFile) Put(_ string, session *tls.ClientSessionState) {
	if session == nil {
		_ = os.Remove(f.path)
		return
	}
	ticket, state, err := session.ResumptionState()
	if err != nil || f.resumed.Load() || fileutil.MkdirPrivate(filepath.Dir(f.path)) != nil {
		return
	}
	if encoded, err := state.Bytes(); err == nil {
		text, _ := json.Marshal(savedSession{ticket, encoded})
		_ = fileutil.WriteAtomic(f.path, 0o600, text)
	}
}
