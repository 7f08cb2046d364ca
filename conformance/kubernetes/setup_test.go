// Package kubernetes tests the native Kubernetes client against stock Spark,
// with a real API server.
package kubernetes

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A site is an API server and a working directory with files to submit.
type site struct {
	*lab.Kubernetes
	dir        string
	namespaces atomic.Int64
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{Kubernetes: lab.StartKubernetes(t), dir: t.TempDir()}
	s.Define(t, podGroups)
	archive, err := txtar.ParseFile("testdata/files.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		lab.WriteFile(t, filepath.Join(s.dir, file.Name), string(file.Data))
	}
	lab.WriteFile(t, filepath.Join(s.dir, "conf", "binary.dat"), "\xff\xfe\x00")
	token := hadoop.Token{Identifier: []byte("id"), Password: []byte("password"), Kind: "HDFS_DELEGATION_TOKEN", Service: "127.0.0.1:1"}
	lab.WriteFile(t, filepath.Join(s.dir, "tokens.bin"), string(hadoop.Credentials{}.With(token).Bytes()))
	return s
}

// podGroups stands in for Volcano's definition, and keeps every field that it is sent.
const podGroups = `{"metadata":{"name":"podgroups.scheduling.volcano.sh"},"spec":{"group":"scheduling.volcano.sh","scope":"Namespaced",
	"names":{"plural":"podgroups","kind":"PodGroup"},"versions":[{"name":"v1beta1","served":true,"storage":true,
	"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}]}}`

// A job is a command line in the making, with a namespace of its own.
type job struct {
	*site
	t         *testing.T
	version   string
	namespace string
	master    string
	vars      env.Vars
	options   []string
	app       []string
}

// newJob submits a class from the image, and does not wait.
func (s *site) newJob(t *testing.T, version string) *job {
	t.Helper()
	j := &job{site: s, t: t, version: version, master: s.Master, vars: lab.Vars(t, lab.Spark(t, version))}
	j.namespace = s.Namespace(t, fmt.Sprintf("space-%04d", s.namespaces.Add(1)))
	s.Configure(t, j.vars)
	j.app = []string{"local:///opt/app.jar"}
	return j.set("~namespace="+j.namespace, "~container.image=spark:test", "~submission.waitAppCompletion=false")
}

// set adds settings, in which ~ stands for "spark.kubernetes.".
func (j *job) set(settings ...string) *job {
	for _, setting := range settings {
		if rest, ok := strings.CutPrefix(setting, "~"); ok {
			setting = "spark.kubernetes." + rest
		}
		j.options = append(j.options, "--conf", setting)
	}
	return j
}

func (j *job) uploadDir() string { return filepath.Join(j.dir, "uploads", j.namespace) }

func (j *job) withUploads() *job { return j.set("~file.upload.path=file://" + j.uploadDir()) }

// submitArgs is the whole command line of a submission.
func (j *job) submitArgs(flags ...string) []string {
	args := []string{"--master", j.master, "--deploy-mode", "cluster"}
	if resource := j.app[0]; !strings.HasSuffix(resource, ".py") && !strings.HasSuffix(resource, ".R") {
		args = append(args, "--class", "com.example.Main")
	}
	return slices.Concat(args, flags, j.options, j.app)
}

// operationArgs is the command line of --status or --kill.
func (j *job) operationArgs(flags ...string) []string {
	return slices.Concat([]string{"--master", j.master}, j.options, flags)
}

// command runs Firesteel where there is no Java to fall back on.
func (j *job) command(args []string) *exec.Cmd {
	vars := maps.Clone(j.vars)
	vars["JAVA_HOME"] = filepath.Join(j.dir, "no-java")
	cmd := lab.Command(vars, filepath.Join(lab.Bin(j.t), "spark-submit"), args...)
	cmd.Dir = j.dir
	return cmd
}

func (j *job) start(flags ...string) *lab.Process {
	return lab.Start(j.t, j.command(j.submitArgs(flags...)))
}

func (j *job) submit(flags ...string) lab.Result { return j.start(flags...).Wait() }

func (j *job) operate(flags ...string) lab.Result {
	return lab.Run(j.t, j.command(j.operationArgs(flags...)))
}

// expect checks an exit status, and that standard error has the texts in order.
func expect(t *testing.T, result lab.Result, exit int, texts ...string) {
	t.Helper()
	if result.Exit != exit {
		t.Fatalf("exit status %d, want %d:\n%s%s", result.Exit, exit, result.Stdout, result.Stderr)
	}
	rest := result.Stderr
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("no %q in its place in:\n%s", text, result.Stderr)
		}
	}
}
