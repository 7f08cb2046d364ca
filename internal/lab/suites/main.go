// Suites runs one of the two parts of the tests, and prints each suite's time.
// It runs at the top of the checkout:
//
//	go run ./internal/lab/suites [-p N] core|rest [SUITE...]
//
// The core is make test, and the rest make test-all. Each test is in one of them.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

func main() {
	log.SetFlags(0)
	// The extra one uses the time in which others wait for a server. Memory sets the limit.
	atOnce := flag.Int("p", min(runtime.NumCPU()+1, 4), "how many suites run at once")
	flag.Parse()
	if flag.Arg(0) != "core" && flag.Arg(0) != "rest" {
		log.Fatal("usage: suites [-p N] core|rest [SUITE...]")
	}
	list := exec.Command("go", "list", "./...")
	list.Stderr = os.Stderr
	packages, err := list.Output()
	if err != nil {
		log.Fatal(err)
	}
	suites, rest := split(strings.Fields(string(packages)), coreTests(lab.Newest()))
	// These allow for slow downloads, and still leave CI the time to report a hang.
	timeout := 30 * time.Minute
	if flag.Arg(0) == "rest" {
		suites, timeout = rest, 45*time.Minute
	}
	if names := flag.Args()[1:]; len(names) > 0 {
		if suites = slices.DeleteFunc(suites, func(s suite) bool { return !slices.Contains(names, s.name) }); len(suites) != len(names) {
			log.Fatalf("the %s does not have all of %q", flag.Arg(0), names)
		}
	}
	if failed := runAll(suites, *atOnce, timeout); len(failed) > 0 {
		log.Fatalf("FAIL: %s", strings.Join(failed, ", "))
	}
}

// runAll returns the names of the suites that failed.
func runAll(suites []suite, atOnce int, timeout time.Duration) (failed []string) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	var mu sync.Mutex
	var skips []string
	for _, s := range suites {
		group.Go(func() error {
			start := time.Now()
			r := s.run(timeout)
			mu.Lock()
			defer mu.Unlock()
			verdict := "ok"
			if r.failure != "" {
				verdict, failed = "FAIL", append(failed, s.name)
			}
			fmt.Printf("%s%-4s  %-10s %7s  %s\n", r.failure, verdict, s.name, time.Since(start).Round(time.Second), r.summary())
			skips = append(skips, r.skips...)
			return nil
		})
	}
	_ = group.Wait() // A failure does not stop the others.
	slices.Sort(skips)
	for _, reason := range slices.Compact(skips) {
		fmt.Println("Skipped:", reason)
	}
	return failed
}

func (s suite) run(timeout time.Duration) result {
	// make lint vets, and go test would do that again for every dependency.
	cmd := exec.Command("go", slices.Concat([]string{"test", "-json", "-count=1", "-vet=off", "-timeout=" + timeout.String()}, s.flags, s.packages)...)
	var events, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &events, &stderr
	err := cmd.Run()
	r := read(&events)
	if err != nil {
		r.failure = fmt.Sprintf("%s%sgo test: %v\n", r.output, &stderr, err)
		return r
	}
	for _, path := range s.expected {
		if !r.reached(path) {
			r.failure += fmt.Sprintf("no test is named %s: correct coreTests in internal/lab/suites\n", path)
		}
	}
	return r
}
