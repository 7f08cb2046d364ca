package packages

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first generated graph")
	graphs    = flag.Uint64("graphs", 500, "how many graphs to generate of each kind")
)

func TestGeneratedGraphs(t *testing.T) {
	for _, version := range lab.Ends() {
		// The releases ship one version of Ivy, so an older one gets a sample.
		count := *graphs
		if version != lab.Newest() {
			count = min(count, 60)
		}
		t.Run(version, func(t *testing.T) {
			stock := newOracle(t, version)
			// Both are percentages: of the graphs whose lists may name a module twice, and that may be left to Ivy.
			for _, kind := range []struct{ repeats, limit uint64 }{{100, 55}, {10, 21}} {
				var leftToIvy uint64
				for seed := *firstSeed; seed < *firstSeed+count; seed++ {
					s := generate(seed, int(kind.repeats))
					if difference, native := stock.judge(t, s); !native {
						leftToIvy++
					} else if difference != "" {
						s = s.shrink(func(s sketch) bool { difference, _ := stock.judge(t, s); return difference != "" })
						difference, _ = stock.judge(t, s)
						t.Errorf("seed %d with repeats in %d%% comes down to:\n%s%s", seed, kind.repeats, s, difference)
					}
				}
				t.Logf("with repeats in %d%%, %d of %d graphs were left to Ivy", kind.repeats, leftToIvy, count)
				if leftToIvy > 8+count*kind.limit/100 {
					t.Error("that is too many")
				}
			}
		})
	}
}

// judge resolves a sketch. If that is done natively, it says how stock differs.
func (o *oracle) judge(t *testing.T, s sketch) (difference string, native bool) {
	dir, err := os.MkdirTemp("", "graph")
	lab.Must(t, err)
	defer os.RemoveAll(dir)
	r := lab.NewRepository(t, filepath.Join(dir, "repository"))
	s.publish(r)
	q := query{packages: strings.Join(s["packages"], ","), exclusions: strings.Join(s["exclusions"], ","), repositories: "file:" + r.Dir}
	ours := o.askOurs(t, q, filepath.Join(dir, "ours"))
	if ours.leftToIvy {
		return "", false
	}
	if again := o.askOurs(t, q, ours.home); !slices.Equal(again.jars, ours.jars) {
		return fmt.Sprintf("with a warm cache: %v %s\nwith a cold one: %v", again.jars, again.err, ours.jars), true
	}
	stock := o.recall(t, s, func() outcome { return o.askStock(t, q, filepath.Join(dir, "stock")) })
	same := (ours.err != "") == (stock.err != "") && slices.Equal(sortClassifiers(stock.jars), sortClassifiers(ours.jars))
	if same || ivyCrash.MatchString(stock.err) {
		return "", true
	}
	return fmt.Sprintf("stock: %v %s\nours:  %v %s", stock.jars, stock.err, ours.jars, ours.err), true
}

// recall keeps stock's answers in .tools by the content of the graph, so that a change
// to the resolver is checked again without a JVM.
func (o *oracle) recall(t *testing.T, s sketch, ask func() outcome) outcome {
	key := sha256.New()
	fmt.Fprintln(key, filepath.Base(filepath.Dir(o.jar)), s["packages"], s["exclusions"])
	for _, coordinate := range s.coordinates() {
		fmt.Fprintln(key, coordinate, s.elements(coordinate))
	}
	dir := lab.Tool(t, "ivy-answers-"+o.version, func(dir string) error { return os.Mkdir(dir, 0o755) })
	path := filepath.Join(dir, fmt.Sprintf("%x.json", key.Sum(nil)))
	var answer struct {
		Jars []string
		Err  string
	}
	if content, err := os.ReadFile(path); err != nil || json.Unmarshal(content, &answer) != nil {
		stock := ask()
		answer.Jars, answer.Err = stock.jars, stock.err
		lab.Must(t, fileutil.Replace(path, 0o666, func(file *os.File) error { return json.NewEncoder(file).Encode(answer) }))
	}
	return outcome{jars: answer.Jars, err: answer.Err}
}
