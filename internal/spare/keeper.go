package spare

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A keeper looks after one JVM, from before its start to its end.
type keeper struct {
	config   Config
	status   Status
	listener net.Listener
	socket   os.FileInfo
	work     *os.File
	// jvm is nil before the start and after a failure.
	jvm *jvm
}

type request struct {
	kind byte
	conn *net.UnixConn
}

func keep(config Config, socket *os.File) (err error) {
	runtime.LockOSThread() // On Linux, the JVM dies with the thread that started it.
	now := time.Now()
	k := &keeper{config: config, status: Status{
		State: Starting, KeeperPID: os.Getpid(), Spark: config.Spark, Dir: config.Dir, Created: now, Expires: now.Add(config.Idle),
	}}
	k.listener, err = net.FileListener(socket)
	if _ = socket.Close(); err != nil {
		return err
	}
	if k.socket, err = os.Stat(config.Socket); err != nil {
		return err
	}
	if k.work, err = makeWorkDir(filepath.Dir(config.Socket)); err != nil {
		return err
	}
	defer k.work.Close()
	last := k.await()
	// The name goes first: once the socket is closed, the name may be another keeper's.
	if k.reachable() {
		_ = os.Remove(config.Socket)
	}
	_ = k.listener.Close()
	if last.kind == askClaim {
		status := k.serve(last.conn)
		_ = json.NewEncoder(last.conn).Encode(status) // The caller may be dead.
		return os.RemoveAll(k.work.Name())
	}
	if k.jvm != nil {
		k.jvm.stop()
	}
	err = os.RemoveAll(k.work.Name())
	if last.kind == askStop {
		_ = answer(last.conn, k.status, nil)
	}
	return err
}

// reachable is false once the socket has been removed, as by a cleaner of /tmp.
func (k *keeper) reachable() bool {
	info, err := os.Stat(k.config.Socket)
	return err == nil && os.SameFile(info, k.socket)
}

// await answers requests until one ends the wait, or the spare expires.
func (k *keeper) await() request {
	requests, done := make(chan request), make(chan struct{})
	defer close(done)
	go accept(k.listener, requests, done)
	go evict(k.config.Socket)
	start := afterJob(k.config.CallerPID)
	var reports <-chan string
	// Timers stand still while a laptop sleeps, so this goes by the wall clock.
	check := time.NewTicker(min(k.config.Idle, 10*time.Second))
	defer check.Stop()
	for {
		select {
		case <-start:
			var err error
			if k.jvm, err = startJVM(k.config, k.work.Name()); err != nil {
				k.status.State, k.status.Reason = Failed, err.Error()
			} else {
				k.status.PID, reports = k.jvm.pid, k.jvm.reports
			}
		case line, open := <-reports:
			if open {
				k.handleReport(line)
			} else if reports = nil; !k.handleExit() {
				return request{}
			}
		case r := <-requests:
			if r.kind == askStop || r.kind == askClaim && k.status.checkUsable() == nil {
				return r
			}
			_ = answer(r.conn, k.status, nil)
			_ = r.conn.Close()
		case <-check.C:
			if !k.reachable() || time.Now().Round(0).After(k.status.Expires) {
				return request{}
			}
		}
	}
}

// accept hangs up on the requests that are left once done is closed. Their
// callers would otherwise wait for an answer before they start cold.
func accept(listener net.Listener, requests chan<- request, done <-chan struct{}) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			select {
			case requests <- request{readByte(conn), conn.(*net.UnixConn)}:
			case <-done:
				_ = conn.Close()
			}
		}()
	}
}

// headStart is how long the job that asked for a spare has the machine to itself.
const headStart = 5 * time.Second

// afterJob sends once the process has ended, or has had its head start.
func afterJob(pid int) <-chan struct{} {
	start := make(chan struct{}, 1)
	go func() {
		for began := time.Now(); time.Since(began) < headStart && syscall.Kill(pid, 0) == nil; {
			time.Sleep(20 * time.Millisecond)
		}
		start <- struct{}{}
	}()
	return start
}

// handleReport takes a line from Spare.java.
func (k *keeper) handleReport(line string) {
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "thread":
		if id, err := strconv.Atoi(rest); err == nil {
			lowerThreadPriority(id)
		}
	case Ready:
		restoreSessionPriority()
		k.status.Expires = time.Now().Add(k.config.Idle)
		fallthrough
	default:
		k.status.State, k.status.Reason = word, rest
	}
}

// handleExit deals with a JVM that has ended with no job. It returns false for
// one that was killed, since the next may well do better.
func (k *keeper) handleExit() bool {
	status := <-k.jvm.ended
	closeAll(k.jvm.files)
	k.jvm, k.status.PID = nil, 0
	if k.status.State != Failed {
		k.status.State, k.status.Reason = Failed, fmt.Sprintf("java exited with status %d", status.ExitStatus())
	}
	return !bySignal(status)
}

// bySignal includes the signals that a JVM catches, to run its shutdown hooks.
func bySignal(status syscall.WaitStatus) bool { return status.Signaled() || status.ExitStatus() > 128 }

// serve gives the JVM to a caller, and passes on its signals.
func (k *keeper) serve(caller *net.UnixConn) syscall.WaitStatus {
	restoreSessionPriority()
	_ = answer(caller, k.status, k.jvm.files) // If this fails, so does the next read.
	closeAll(k.jvm.files)
	signals := make(chan byte)
	go func() {
		for sig := readByte(caller); sig != 0; sig = readByte(caller) {
			signals <- sig
		}
		signals <- byte(syscall.SIGKILL) | toGroup
	}()
	signalled := false
	for {
		select {
		case sig := <-signals:
			signalled = true
			target := k.jvm.pid
			if sig&toGroup != 0 {
				target = -target
			}
			_ = syscall.Kill(target, syscall.Signal(sig&^toGroup))
		case status := <-k.jvm.ended:
			// A signal to the caller's process group would have reached a cold JVM's children.
			if signalled && bySignal(status) {
				_ = syscall.Kill(-k.jvm.pid, syscall.SIGTERM)
			}
			return status
		}
	}
}
