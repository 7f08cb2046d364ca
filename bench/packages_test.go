package bench

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// BenchmarkPackages times each side up to the moment that it has the jars.
// Stock has no dry run, so its application is one that halts at once.
func BenchmarkPackages(b *testing.B) {
	server := lab.ServeRepository(b, lab.ConnectorRepository(b), func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(50 * time.Millisecond)
		return false
	})
	home := lab.Spark(b, lab.Newest())
	source := lab.WriteFile(b, filepath.Join(b.TempDir(), "Halt.java"),
		"public class Halt { public static void main(String[] args) { Runtime.getRuntime().halt(0); } }")
	job := []string{"--packages", lab.KafkaConnector, "--class", "Halt", lab.Jar(b, ".", source)}

	var jars []string
	var vars env.Vars
	side := func(program string, flags ...string) (cold, warm Sample) {
		command := func() *exec.Cmd { return lab.Command(vars, program, append(flags, job...)...) }
		cold = Repeat(b, 3, func() *exec.Cmd {
			vars = lab.Vars(b, home)
			vars["DEFAULT_ARTIFACT_REPOSITORY"] = server.URL
			vars["SPARK_SUBMIT_OPTS"] = "-Duser.home=" + vars["HOME"] + " -Divy.home=" + vars["HOME"]
			return command()
		})
		entries, _ := os.ReadDir(vars["HOME"] + "/jars")
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		jars = append(jars, strings.Join(names, " "))
		return cold, Repeat(b, 3, command)
	}
	stockCold, stockWarm := side(home + "/bin/spark-submit")
	oursCold, oursWarm := side(lab.Bin(b)+"/spark-submit", "--dry-run")
	if jars[0] == "" || jars[0] != jars[1] {
		b.Fatalf("stock fetched %q, and we fetched %q", jars[0], jars[1])
	}
	Compare(Comparison{Work: "Resolve the Kafka connector, cold cache, 50 ms a request", Stock: stockCold, Ours: oursCold, WallTarget: 5})
	Compare(Comparison{Work: "Resolve the Kafka connector, warm cache", Stock: stockWarm, Ours: oursWarm, WallTarget: 50})
	running := Repeat(b, 3, func() *exec.Cmd { return lab.Command(vars, lab.Bin(b)+"/spark-submit", job...) })
	Compare(Comparison{Work: "Reach `main` with the Kafka connector, warm cache, jvm route", Stock: stockWarm, Ours: running})
}

// BenchmarkPackageGraphs resolves made-up graphs of two sizes from a folder, with
// a cold cache. Ten times the modules should cost about ten times the time.
func BenchmarkPackageGraphs(b *testing.B) {
	library := func(i int) string { return fmt.Sprintf("g:lib%d:1", i) }
	libraries := func(n int) (list []string) {
		for i := range n {
			list = append(list, library(i))
		}
		return list
	}
	for _, shape := range []struct {
		name    string
		modules int
		// peakLimit is for the larger graph, in bytes; 0 means none.
		peakLimit int64
		publish   func(r *lab.Repository, n int)
	}{
		{"side by side", 200, 0, func(r *lab.Repository, n int) {
			r.Add("g:top:1", lab.Dependencies(libraries(n)...))
			for i := range n {
				r.Add(library(i))
			}
		}},
		{"in a chain", 200, 0, func(r *lab.Repository, n int) {
			r.Add("g:top:1", lab.Dependencies(library(0)))
			for i := range n - 1 {
				r.Add(library(i), lab.Dependencies(library(i+1)))
			}
			r.Add(library(n - 1))
		}},
		{"under a parent that manages 2,000", 40, 100e6, func(r *lab.Repository, n int) {
			r.POM("g:parent:1", "<dependencyManagement>"+lab.Dependencies(libraries(2000)...)+"</dependencyManagement>")
			r.Add("g:top:1", lab.Dependencies(libraries(n)...))
			for i := range n {
				r.Add(library(i), "<parent>"+lab.Identity("g:parent:1")+"</parent>", lab.Dependencies("g:lib0"))
			}
		}},
	} {
		small, large := resolveGraph(b, shape.modules, shape.publish), resolveGraph(b, 10*shape.modules, shape.publish)
		ratio := float64(large.Wall) / float64(small.Wall)
		Note(Figure{
			What:  fmt.Sprintf("Resolve %d, then %d modules %s", shape.modules, 10*shape.modules, shape.name),
			Value: fmt.Sprintf("%s, %s: %.1f×", Duration(small.Wall), Duration(large.Wall), ratio), Target: "at most 12×", Met: ratio <= 12,
		})
		if shape.peakLimit > 0 {
			Note(Figure{
				What:  fmt.Sprintf("Peak memory for %d modules %s", 10*shape.modules, shape.name),
				Value: fmt.Sprintf("%.1f MB", float64(large.Peak)/1e6), Target: fmt.Sprintf("under %d MB", shape.peakLimit/1e6), Met: large.Peak < shape.peakLimit,
			})
		}
	}
}

// resolveGraph measures a dry run for g:top:1, which needs n more modules.
func resolveGraph(b *testing.B, n int, publish func(*lab.Repository, int)) Sample {
	r := lab.NewRepository(b, b.TempDir())
	publish(r, n)
	vars := lab.Vars(b, lab.Spark(b, lab.Newest()))
	vars["DEFAULT_ARTIFACT_REPOSITORY"] = "file:" + r.Dir
	vars["SPARK_SUBMIT_OPTS"] = "-Duser.home=" + vars["HOME"]
	program, ivy := lab.Bin(b)+"/spark-submit", ""
	sample := Repeat(b, 3, func() *exec.Cmd {
		ivy = b.TempDir()
		return lab.Command(vars, program, "--dry-run", "--conf", "spark.jars.ivy="+ivy, "--packages", "g:top:1", "job.py")
	})
	if jars, _ := os.ReadDir(ivy + "/jars"); len(jars) != n+1 {
		b.Fatalf("%d jars for %d modules", len(jars), n+1)
	}
	return sample
}
