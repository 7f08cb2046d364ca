package bench

import (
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
