package bench

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

var released = flag.String("released", "", "the commit that BenchmarkReleased compares with")

// buildReleased returns that commit's spark-submit. It is built anew, by the Go and with the flags that build ours.
func buildReleased(b *testing.B) string {
	dir, archive := b.TempDir(), filepath.Join(b.TempDir(), "source.tar")
	lab.Must(b, lab.Exec(lab.Need(b, "git", "install git"), "-C", lab.Root(), "archive", "-o", archive, *released))
	lab.Must(b, lab.Exec("tar", "-xf", archive, "-C", dir))
	lab.Must(b, lab.Exec("env", "CGO_ENABLED=0", "go", "build", "-C", dir, "-o", "bin/", "./cmd/..."))
	return filepath.Join(dir, "bin", "spark-submit")
}

// freshCopy puts a program into the page cache as an installation would. How its
// pages came there changes the time of a start by a fifth.
func freshCopy(b *testing.B, program string) string {
	path := filepath.Join(b.TempDir(), filepath.Base(program))
	lab.Must(b, os.WriteFile(path, []byte(lab.ReadFile(b, program)), 0o755))
	return path
}

// A race is between the released program and this tree's.
type race struct {
	before, now string
	// after is given the result of each run, outside its time. It may be nil.
	after func(lab.Result)
}

func (r race) run(b *testing.B, work string, pairs int, vars env.Vars, args ...string) {
	before, now := takeTurns(b, pairs, r.after,
		func() *exec.Cmd { return lab.Command(vars, r.before, args...) }, func() *exec.Cmd { return lab.Command(vars, r.now, args...) })
	Note(Figure{
		What: fmt.Sprintf("%s: %s, this tree", work, *released),
		Value: fmt.Sprintf("%s, %s: %.2f times (CPU %s, %s; memory %s, %s)", Duration(before.Wall), Duration(now.Wall),
			float64(now.Wall)/float64(before.Wall), Duration(before.CPU), Duration(now.CPU), Megabytes(before.Peak), Megabytes(now.Peak)),
		Target: "at most a fifth slower", Met: 5*now.Wall <= 6*before.Wall,
	})
}

// withoutJava makes a fall to the jvm route fail, so that it is not measured.
func withoutJava(vars env.Vars) env.Vars {
	vars = maps.Clone(vars)
	vars["JAVA_HOME"] = "/nonexistent"
	return vars
}

// BenchmarkReleased sets this tree against a released commit. Each server runs alone.
func BenchmarkReleased(b *testing.B) {
	if *released == "" {
		b.Skip("name a commit with -released")
	}
	r := race{before: freshCopy(b, buildReleased(b)), now: freshCopy(b, filepath.Join(lab.Bin(b), "spark-submit"))}
	b.Run("Exec", r.untilExec)
	b.Run("Standalone", r.standalone)
	b.Run("Kubernetes", r.kubernetes)
	b.Run("YARN", r.yarn)
	b.Run("Kerberos", r.kerberos)
}

func (r race) untilExec(b *testing.B) {
	vars, job := untilExec(b)
	lab.WriteFile(b, vars["SPARK_CONF_DIR"]+"/spark-defaults.conf", launchDefaults)
	r.run(b, "Client mode, until exec", 301, vars, job...)
	r.run(b, "Until exec, with a flag of ours", 301, vars, append([]string{"--route", "jvm"}, job...)...)
	var flags []string
	for i := range 1000 {
		flags = append(flags, "--conf", fmt.Sprintf("spark.job.flag.%d=value %d", i, i))
	}
	r.run(b, "Until exec, with 1,000 `--conf`", 201, vars, append(flags, job...)...)
}

func (r race) standalone(b *testing.B) {
	s, driverID := lab.StartStandalone(b, lab.Newest()), regexp.MustCompile(`driver-[-\d]+`)
	vars := withoutJava(s.Vars(b))
	// A master goes through its whole queue on every submission.
	r.after = func(result lab.Result) {
		lab.Expect(b, lab.Run(b, lab.Command(vars, r.now, "--master", s.REST, "--kill", driverID.FindString(result.Stderr))), 0, "is killed successfully")
	}
	job := []string{"--deploy-mode", "cluster", "--class", "App", lab.WriteFile(b, filepath.Join(b.TempDir(), "app.jar"), "")}
	r.run(b, "Standalone submit, REST", 151, vars, append([]string{"--conf", "spark.master.rest.enabled=true", "--master", s.REST}, job...)...)
	r.run(b, "Standalone submit, RPC", 151, vars, append([]string{"--master", s.RPC}, job...)...)
}

func (r race) kubernetes(b *testing.B) {
	k, vars := lab.StartKubernetes(b), lab.Vars(b, lab.Spark(b, lab.Newest()))
	k.Configure(b, vars)
	r.run(b, "Kubernetes submit", 151, withoutJava(vars), kubernetesJob(b, k, "race")...)
}

func (r race) yarn(b *testing.B) {
	cluster := lab.StartHadoop(b, lab.HadoopOptions{NoNodeManager: true})
	r.submitToYARN(b, "YARN submit, Spark's jars already on HDFS", cluster, newYARNRig(b, cluster))
}

func (r race) kerberos(b *testing.B) {
	cluster, rig := startSecureYARN(b)
	r.after = func(result lab.Result) { expectTokens(b, result) }
	r.submitToYARN(b, "YARN submit, Kerberos with privacy and a Hive token", cluster, rig)
}

func (r race) submitToYARN(b *testing.B, work string, cluster *lab.Hadoop, rig yarnRig) {
	r.run(b, work, 101, withoutJava(rig.vars), rig.args(stageLibraries(b, cluster)...)...)
}
