package spare

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A jvm is the keeper's child. It leads a process group.
type jvm struct {
	pid int
	// files are the other ends of its standard streams and of its socket for the job.
	files []*os.File
	// reports has its lines for the keeper, and is closed when it ends.
	reports <-chan string
	ended   <-chan syscall.WaitStatus
}

// c2Thresholds have the optimizing compiler wait for 20 times as many calls as it would.
// Otherwise it spends a third of a start's processor time on the code that loads classes.
// A job's own loops reach these counts within milliseconds.
var c2Thresholds = []string{
	"-XX:Tier4InvocationThreshold=100000", "-XX:Tier4MinInvocationThreshold=12000", "-XX:Tier4CompileThreshold=300000", "-XX:Tier4BackEdgeThreshold=800000",
}

func startJVM(config Config, work string) (*jvm, error) {
	jar, err := SaveJar(work)
	if err != nil {
		return nil, err
	}
	words := append(slices.Clone(config.Args), mainClass, work, strconv.FormatBool(config.Python))
	if config.Archive != nil {
		words = slices.Insert(words, len(config.Args), config.Archive.RecordOptions(filepath.Join(work, recordName))...)
	}
	// The user's own options come later, and so win.
	words = slices.Insert(words, slices.Index(words, "-cp"), c2Thresholds...)
	words[slices.Index(words, "-cp")+1] += ":" + jar

	// ours[i] and its[i] are the two ends of the JVM's descriptor i.
	var ours, its [5]*os.File
	defer func() { closeAll(its[:]) }()
	for fd := range ours {
		switch fd {
		case unix.Stdin:
			its[fd], ours[fd], err = os.Pipe()
		case unix.Stdout, unix.Stderr:
			ours[fd], its[fd], err = os.Pipe()
		default:
			ours[fd], its[fd], err = socketPair()
		}
		if err != nil {
			return nil, err
		}
	}
	cmd := &exec.Cmd{
		Path: config.Program, Args: words, Env: config.Vars, Dir: config.Dir,
		Stdin: its[0], Stdout: its[1], Stderr: its[2], ExtraFiles: its[3:], SysProcAttr: jvmAttributes(),
	}
	lowerSessionPriority()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan syscall.WaitStatus, 1)
	go func() {
		_ = cmd.Wait()
		ended <- cmd.ProcessState.Sys().(syscall.WaitStatus)
	}()
	files := []*os.File{stdinFile: ours[0], stdoutFile: ours[1], stderrFile: ours[2], jobFile: ours[4]}
	return &jvm{pid: cmd.Process.Pid, files: files, reports: readLines(ours[3]), ended: ended}, nil
}

func socketPair() (a, b *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}

func readLines(file *os.File) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(file); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines
}

// stop ends a JVM that has no job, which exits at the end of its socket.
func (j *jvm) stop() {
	closeAll(j.files)
	select {
	case <-j.ended:
	case <-time.After(exitGrace):
		_ = syscall.Kill(-j.pid, syscall.SIGKILL)
		<-j.ended
	}
}
