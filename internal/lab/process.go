package lab

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/env"
)

// Vars returns a small environment for running Spark from home, with an empty
// home and conf dir, and every default server pointed at a closed loopback port.
func Vars(t testing.TB, home string) env.Vars {
	t.Helper()
	dir := t.TempDir()
	const nowhere = "http://127.0.0.1:1/"
	vars := env.Vars{
		"PATH":                              os.Getenv("PATH"),
		"LANG":                              "C.UTF-8",
		"HOME":                              dir,
		"SPARK_HOME":                        home,
		"SPARK_CONF_DIR":                    t.TempDir(),
		"SPARK_LOCAL_IP":                    "127.0.0.1",
		"SPARK_LOCAL_HOSTNAME":              "localhost",
		"KUBECONFIG":                        filepath.Join(dir, "kubeconfig"),
		"DEFAULT_ARTIFACT_REPOSITORY":       nowhere,
		"AWS_EC2_METADATA_DISABLED":         "true",
		"AWS_EC2_METADATA_SERVICE_ENDPOINT": "http://127.0.0.1:1",
		"AWS_ENDPOINT_URL_STS":              "http://127.0.0.1:1",
		"GCE_METADATA_HOST":                 "127.0.0.1:1",
	}
	if javaHome := os.Getenv("JAVA_HOME"); javaHome != "" {
		vars["JAVA_HOME"] = javaHome
	}
	// A version manager's shim would look for its Pythons under the new HOME.
	if python, err := pythonDir(); err == nil {
		vars["PATH"] = python + ":" + vars["PATH"]
	}
	useOldRuntimes(t, vars)
	return vars
}

var pythonDir = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	return filepath.Dir(strings.TrimSpace(string(out))), err
})

// Command returns a command with the given environment.
func Command(vars env.Vars, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = vars.List()
	return cmd
}

// Result is how a process ended.
type Result struct {
	Stdout, Stderr string
	// Exit is the status as a shell reports it: 128 plus the number of a signal.
	Exit int
}

// Expect ends the test unless a process exited as given and printed all the texts.
func Expect(t testing.TB, result Result, exit int, texts ...string) {
	t.Helper()
	output := result.Stdout + result.Stderr
	if result.Exit != exit {
		t.Fatalf("exit status %d, want %d:\n%s", result.Exit, exit, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Fatalf("the output lacks %q:\n%s", text, output)
		}
	}
}

// ExpectNoHint makes a dry run, which gives every hint, of a spark-submit command whose job passes.
func ExpectNoHint(t testing.TB, job *exec.Cmd) {
	t.Helper()
	cmd := exec.Command(job.Path, slices.Insert(slices.Clone(job.Args[1:]), 0, "--dry-run")...)
	cmd.Env, cmd.Dir = job.Env, job.Dir
	if result := Run(t, cmd); result.Exit != 0 || strings.Contains(result.Stderr, "hint: ") {
		t.Errorf("the dry run of a job that passes exits with %d, and says:\n%s", result.Exit, result.Stderr)
	}
}

// A Process runs in its own process group, which is killed when the test ends.
type Process struct {
	Cmd            *exec.Cmd
	t              testing.TB
	stdout, stderr buffer
	done           chan struct{}
}

// Start starts a process and collects its output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, t: t, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.WaitDelay = 2 * time.Second
	if cmd.Dir == "" {
		cmd.Dir = t.TempDir()
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // Wait reads the status from cmd.ProcessState.
	}()
	t.Cleanup(p.Kill)
	return p
}

// Run runs a process to its end.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	return Start(t, cmd).Wait()
}

// patience is generous, since it only matters when a test is about to fail.
const patience = 6 * time.Minute

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.t.Fatalf("%s did not end:\n%s", p.Cmd, p.Output())
	}
	exit := p.Cmd.ProcessState.ExitCode()
	if status, ok := p.Cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		exit = 128 + int(status.Signal())
	}
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Exit: exit}
}

// Output is what the process has printed so far: stdout, then stderr.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// Await waits until the process has printed text.
func (p *Process) Await(text string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		ended := false
		select {
		case <-p.done:
			ended = true
		default:
		}
		if strings.Contains(p.Output(), text) {
			return
		}
		if ended || time.Now().After(deadline) {
			p.t.Fatalf("%s did not print %q:\n%s", p.Cmd, text, p.Output())
		}
	}
}

// Kill ends the process and its descendants.
func (p *Process) Kill() {
	_ = syscall.Kill(-p.Cmd.Process.Pid, syscall.SIGKILL) // It may have ended already.
	<-p.done
}

type buffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}

// Eventually polls until done returns true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
