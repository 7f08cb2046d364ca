package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// An event is a line of go test -json.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

type result struct {
	passed, skipped []event
	// failed are the tests that failed, or were running when the suite ended.
	failed []string
	// skips are the reasons that the skipped tests gave.
	skips []string
	// output is what the compiler printed, and the tests that failed or never ended.
	output string
	// failure is what to print about a suite that failed.
	failure string
}

func read(events io.Reader) (r result) {
	type test struct{ pkg, name string }
	var order []test
	lines := map[test][]string{}
	// A test counts as failing from its start until it pauses, passes or is skipped.
	failing := map[test]bool{}
	for decoder := json.NewDecoder(events); ; {
		var e event
		if decoder.Decode(&e) != nil {
			break
		}
		t := test{e.Package, e.Test}
		switch e.Action {
		case "run", "cont":
			failing[t] = true
		case "pause", "pass", "skip":
			delete(failing, t)
		}
		switch e.Action {
		case "output", "build-output":
			if !strings.HasPrefix(e.Output, "=== ") {
				order, lines[t] = append(order, t), append(lines[t], e.Output)
			}
		case "pass":
			if delete(lines, t); e.Test != "" {
				r.passed = append(r.passed, e)
			}
		case "skip":
			// The last line is go test's own, and the one before has the file and the reason.
			if n := len(lines[t]); e.Test != "" && n > 1 {
				_, reason, _ := strings.Cut(strings.TrimSpace(lines[t][n-2]), ": ")
				r.skipped, r.skips = append(r.skipped, e), append(r.skips, reason)
			}
			delete(lines, t)
		}
	}
	for _, t := range order {
		r.output += strings.Join(lines[t], "")
		delete(lines, t)
	}
	for t := range failing {
		r.failed = append(r.failed, t.name)
	}
	slices.Sort(r.failed)
	return r
}

// reached reports whether a test with that path has passed, or has been skipped
// by itself or with its parent.
func (r result) reached(path string) bool {
	parts := strings.Split(path, "/")
	for depth := range parts {
		ended := r.skipped
		if depth == len(parts)-1 {
			ended = slices.Concat(ended, r.passed)
		}
		name := regexp.MustCompile("^" + strings.Join(parts[:depth+1], "/") + "$")
		if slices.ContainsFunc(ended, func(e event) bool { return name.MatchString(e.Test) }) {
			return true
		}
	}
	return false
}

// summary counts the tests, and names the slowest and the first few that failed.
func (r result) summary() string {
	text := fmt.Sprintf("%d passed, %d skipped", len(r.passed), len(r.skipped))
	slow := slices.DeleteFunc(slices.Clone(r.passed), func(e event) bool { return e.Elapsed < 10 || strings.Contains(e.Test, "/") })
	slices.SortFunc(slow, func(a, b event) int { return cmp.Compare(b.Elapsed, a.Elapsed) })
	for _, e := range slow[:min(len(slow), 3)] {
		text += fmt.Sprintf("; %s %.0fs", e.Test, e.Elapsed)
	}
	if len(r.failed) > 0 {
		text += "; failed or never ended: " + strings.Join(r.failed[:min(len(r.failed), 10)], ", ")
	}
	return text
}
