package release

import (
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// TestSubmit has clients with neither Java nor Spark.
func TestSubmit(t *testing.T) {
	s := lab.StartStandalone(t, lab.Newest())
	job := []string{
		"--master", s.REST, "--conf", "spark.master.rest.enabled=true", "--conf", "spark.rpc.askTimeout=5m",
		"--deploy-mode", "cluster", "--class", "App", "/opt/app.jar",
	}
	defaults := "spark.firesteel.sparkVersion " + s.Version + "\n"
	expectDriver := func(t *testing.T, output string) {
		t.Helper()
		if id := regexp.MustCompile(`driver-[-\d]+`).FindString(output); s.DriverState(t, id) != "SUBMITTED" {
			t.Errorf("the master has no driver %q:\n%s", id, output)
		}
	}

	t.Run("from another module", func(t *testing.T) {
		source, module := clone(t), t.TempDir()
		lab.WriteFile(t, module+"/main.go", lab.ReadFile(t, "testdata/scheduler/main.go"))
		lab.WriteFile(t, module+"/go.sum", lab.ReadFile(t, source+"/go.sum"))
		const firesteel = "github.com/firesteel-spark/firesteel"
		tool(t, module, "go", "mod", "init", "scheduler")
		tool(t, module, "go", "mod", "edit", "-require", firesteel+"@"+tag, "-replace", firesteel+"="+source)
		tool(t, module, "go", "build", "-mod=mod")
		lab.WriteFile(t, module+"/spark-defaults.conf", defaults)
		expectDriver(t, succeed(t, lab.Command(env.Vars{"PATH": module, "SPARK_CONF_DIR": module}, module+"/scheduler", job...)))
	})

	t.Run("with no passwd entry and a read-only home", func(t *testing.T) {
		root := newImage(t, defaults)
		vars := env.Vars{"PATH": root + "/bin", "HOME": root, "SPARK_CONF_DIR": root + "/conf"}
		expectDriver(t, asStranger(t, root, "", vars, root+"/bin/spark-submit", job...))
	})

	// The files and environment of examples/docker: not even /tmp or /proc.
	t.Run("in an empty root", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux has programs without any shared library")
		}
		root, vars := newImage(t, defaults), env.Vars{"HOME": "/", "SPARK_CONF_DIR": "/conf"}
		expectDriver(t, asStranger(t, "/", root, vars, "/bin/spark-submit", job...))

		k := lab.StartKubernetes(t)
		k.CAFile = lab.WriteFile(t, root+"/ca.crt", lab.ReadFile(t, k.CAFile))[len(root):]
		k.Configure(t, env.Vars{"KUBECONFIG": root + "/kubeconfig"})
		vars["KUBECONFIG"] = "/kubeconfig"
		output := asStranger(t, "/", root, vars, "/bin/spark-submit", "--master", k.Master, "--deploy-mode", "cluster", "--class", "App",
			"--conf", "spark.kubernetes.container.image=spark", "--conf", "spark.kubernetes.submission.waitAppCompletion=false", "local:///opt/app.jar")
		pods := k.Pods(t, "default")
		if len(pods) != 1 {
			t.Fatalf("the pods are %q:\n%s", pods, output)
		}
		expect(t, output, "default:"+pods[0])
	})
}

// newImage returns a folder with spark-submit and its defaults, which anyone
// can read and only root can write.
func newImage(t *testing.T, defaults string) string {
	if os.Getuid() != 0 {
		t.Skip("only root can become another user")
	}
	root := t.TempDir()
	program := lab.WriteFile(t, root+"/bin/spark-submit", lab.ReadFile(t, filepath.Join(lab.Bin(t), "spark-submit")))
	lab.WriteFile(t, root+"/conf/spark-defaults.conf", defaults)
	for _, path := range []string{filepath.Dir(root), root, program} {
		lab.Must(t, os.Chmod(path, 0o755))
	}
	return root
}

func asStranger(t *testing.T, dir, chroot string, vars env.Vars, program string, args ...string) string {
	t.Helper()
	const id = 54321
	if account, err := user.LookupId(strconv.Itoa(id)); err == nil {
		t.Fatalf("the uid %d belongs to %s", id, account.Username)
	}
	cmd := lab.Command(vars, program, args...)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Chroot: chroot, Credential: &syscall.Credential{Uid: id, Gid: id}}
	return succeed(t, cmd)
}
