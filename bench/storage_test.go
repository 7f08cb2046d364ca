package bench

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// BenchmarkStoresAtStart is what the object stores cost a call that uses none:
// the time in the init functions of their packages, and all of it, page faults
// included, against a program that is built without them.
func BenchmarkStoresAtStart(b *testing.B) {
	const runs, target = 301, time.Millisecond
	vars := lab.Vars(b, lab.Spark(b, lab.Newest()))
	with, without := buildWithStores(b, true), buildWithStores(b, false)
	argv := []string{"--dry-run", "--class", "App", "app.jar"}

	var added, inits []time.Duration
	for range runs {
		full, _ := Once(b, lab.Command(vars, with, argv...))
		bare, _ := Once(b, lab.Command(vars, without, argv...))
		added = append(added, full.Wall-bare.Wall)
	}
	vars["GODEBUG"] = "inittrace=1"
	for range runs {
		inits = append(inits, storesInit(b, lab.Run(b, lab.Command(vars, with, argv...)).Stderr))
	}
	note := func(what string, times []time.Duration) {
		slices.Sort(times)
		Note(Figure{What: what, Value: fmt.Sprintf("%.2f ms", times[runs/2].Seconds()*1000), Target: "under 1 ms", Met: times[runs/2] < target})
	}
	note("Time that the object stores add to a call that uses none", added)
	note("Time in the `init` of the object stores' packages", inits)
}

// buildWithStores builds spark-submit, with or without the rows of the table
// of file systems that link the stores.
func buildWithStores(b *testing.B, stores bool) string {
	dir, table := b.TempDir(), filepath.Join(lab.Root(), "internal/storage/kinds.go")
	source := lab.ReadFile(b, table)
	if !stores {
		source = regexp.MustCompile(`".*/storage/bucket/.*"`).ReplaceAllString(source, "")
		source = regexp.MustCompile(`return bucketKind\(.*`).ReplaceAllString(source, "return kind{}, false")
	}
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{table: lab.WriteFile(b, filepath.Join(dir, "kinds.go"), source)}})
	program := filepath.Join(dir, "spark-submit")
	if err == nil {
		err = lab.Exec("env", "CGO_ENABLED=0", "go", "-C", lab.Root(), "build", "-o", program,
			"-overlay", lab.WriteFile(b, filepath.Join(dir, "overlay.json"), string(overlay)), "./cmd/spark-submit")
	}
	if err != nil {
		b.Fatal(err)
	}
	return program
}

var storesInitLine = regexp.MustCompile(`(?m)^init \S*(?:github.com/aws/|golang.org/x/oauth2|/storage/bucket)\S* @\S+ ms, (\S+) ms clock`)

func storesInit(b *testing.B, trace string) (total time.Duration) {
	lines := storesInitLine.FindAllStringSubmatch(trace, -1)
	if lines == nil {
		b.Fatalf("none of the stores' packages is in the trace:\n%s", trace)
	}
	for _, line := range lines {
		milliseconds, err := strconv.ParseFloat(line[1], 64)
		if err != nil {
			b.Fatal(err)
		}
		total += time.Duration(milliseconds * float64(time.Millisecond))
	}
	return total
}
