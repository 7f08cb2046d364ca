package spare

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// KeeperName is the argv[0] under which this program has to call Keep.
const KeeperName = "firesteel-spare"

// A Config is what a keeper needs to know.
type Config struct {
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
func (s *Slot) Prepare(self string, config Config) error {
	listener, err := listen(s.socket)
	if listener == nil {
		return err
	}
	defer listener.Close()
	config.Vars, config.Socket, config.CallerPID = startVars(s.Command.Env), s.socket, os.Getpid()
	config.Spark, config.Dir = s.Args.Host.Version, s.Args.Host.Dir
	text, err := json.Marshal(config)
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
	var config Config
	var text bytes.Buffer
	if _, err := text.ReadFrom(stdin); err != nil {
		return err
	}
	if err := json.Unmarshal(text.Bytes(), &config); err != nil {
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
		return keep(config, listener)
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
