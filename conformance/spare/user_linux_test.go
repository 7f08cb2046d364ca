package spare

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

const nobody = 65534

func TestOtherUserCannotConnect(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can act as another user")
	}
	s := newestSite(t)
	s.vars["JAVA_HOME"] = sleepingJava(t)
	lab.Must(t, os.Chmod(s.root, 0o755))
	defer unix.Umask(unix.Umask(0))
	s.order(s.withSpare("app.py"))
	sockets, _ := filepath.Glob(s.sparesDir() + "/*.sock")
	if len(sockets) != 1 {
		t.Fatalf("sockets: %v", sockets)
	}
	dial := func(uid int) error {
		result := make(chan error)
		go func() {
			runtime.LockOSThread() // The thread, with its uid, ends with this goroutine.
			_ = unix.Setfsuid(uid)
			if _, err := os.ReadDir(s.root); err != nil {
				t.Errorf("uid %d is stopped before the folder of the spares: %v", uid, err)
			}
			conn, err := net.Dial("unix", sockets[0])
			if err == nil {
				err = conn.Close()
			}
			result <- err
		}()
		return <-result
	}
	lab.Must(t, dial(0))
	if err := dial(nobody); !errors.Is(err, unix.EACCES) {
		t.Errorf("as nobody: %v", err)
	}
}
