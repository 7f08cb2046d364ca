package spare

import (
	"bytes"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// KeeperName is the argv[0] under which this program has to call Keep.
const KeeperName = "firesteel-spare"

// An Order is what a keeper needs to know.
type Order struct {
	// Program and Args start the JVM, up to its main class.
	Program string
	Args    []string
	// Idle is how long an unused spare lives.
	Idle time.Duration

	// Prepare fills in the rest.
	Vars               []string
	Socket, Spark, Dir string
	CallerPID          int
}

// Java returns the command of the slot's JVM, up to its main class.
func (s *Slot) Java() []string { return s.java }

// Prepare leaves a spare in the slot, unless there is one. self is this
// program. It returns in milliseconds, and leaves no child process.
func (s *Slot) Prepare(self string, order Order) error {
	listener, err := listen(s.socket)
	if listener == nil {
		return err
	}
	defer listener.Close()
	order.Vars, order.Socket, order.CallerPID = startVars(s.Command.Env), s.socket, os.Getpid()
	order.Spark, order.Dir = s.Args.Host.Version, s.Args.Host.Dir
	text, err := json.Marshal(order)
	if err != nil {
		return err
	}
	cmd := keeperCommand(self, "detach", listener)
	cmd.Stdin = bytes.NewReader(text)
	return cmd.Run()
}

// listenerFD is the first of a command's ExtraFiles.
const listenerFD = 3

func keeperCommand(self, step string, listener *os.File) *exec.Cmd {
	return &exec.Cmd{
		Path: self, Args: []string{KeeperName, step}, Env: []string{}, Dir: "/",
		ExtraFiles: []*os.File{listener}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// Keep is the main function of a keeper. It runs twice: the first process only
// starts the second, which so is no child of the job, and gets none of the
// descriptors that the caller had inherited.
func Keep(self string, argv []string, stdin *os.File) error {
	var order Order
	var text bytes.Buffer
	if _, err := text.ReadFrom(stdin); err != nil {
		return err
	}
	if err := json.Unmarshal(text.Bytes(), &order); err != nil {
		return err
	}
	open, err := os.ReadDir("/dev/fd")
	if err != nil {
		return err
	}
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= listenerFD {
			syscall.CloseOnExec(fd)
		}
	}
	listener := os.NewFile(listenerFD, "listener")
	if len(argv) == 0 || argv[0] != "detach" {
		return keep(order, listener)
	}
	cmd := keeperCommand(self, "keep", listener)
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		_, err = text.WriteTo(pipe)
	}
	return err
}

// listen returns nil if a keeper listens on the socket already.
func listen(socket string) (*os.File, error) {
	dir := filepath.Dir(socket)
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	if err := checkPrivate(dir); err != nil {
		return nil, err
	}
	lock, err := lockDir(dir, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	removeStale(dir)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer listener.Close()
	listener.SetUnlinkOnClose(false)
	return listener.File()
}

// lockDir returns a file whose closing ends the lock.
func lockDir(dir string, how int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// removeStale removes the sockets and work folders of keepers that were killed.
// The caller holds the lock on dir.
func removeStale(dir string) {
	entries, _ := os.ReadDir(dir) // What stays now goes next time.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if strings.HasSuffix(path, socketSuffix) {
			if conn, err := net.DialTimeout("unix", path, answerTimeout); err == nil {
				_ = conn.Close()
			} else if errors.Is(err, syscall.ECONNREFUSED) {
				_ = os.Remove(path)
			}
		} else if lock, err := lockDir(path, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			_ = os.RemoveAll(path)
			_ = lock.Close()
		}
	}
}

// makeWorkDir returns a new folder, locked so that removeStale spares it.
func makeWorkDir(dir string) (*os.File, error) {
	lock, err := lockDir(dir, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	work, err := os.MkdirTemp(dir, "work-")
	if err != nil {
		return nil, err
	}
	return lockDir(work, unix.LOCK_EX)
}

// maxSpares bounds the spares of one user that have no job.
const maxSpares = 3

// evict ends the spares that the one on socket makes out of date, and then the oldest.
func evict(socket string) {
	sameStart, _, _ := strings.Cut(filepath.Base(socket), "-")
	spares, outdates, kept := List(filepath.Dir(socket)), false, 0
	for i := len(spares) - 1; i >= 0; i-- {
		other := spares[i].socket
		if kept == maxSpares || outdates && strings.HasPrefix(filepath.Base(other), sameStart) {
			_, _ = ask(other, askStop) // It may have been claimed meanwhile.
		} else {
			kept++
		}
		outdates = outdates || other == socket
	}
}
