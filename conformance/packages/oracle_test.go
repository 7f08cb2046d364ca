// Package packages compares --packages with stock Spark's Ivy.
package packages

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/java"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/maven"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// A query is one resolution, which starts with an empty cache.
type query struct {
	name                               string
	packages, exclusions, repositories string
	// m2 is the folder that stands in for ~/.m2/repository.
	m2 string
	// settings is the path of an ivysettings.xml.
	settings string
	// handedOver is a part of the reason, if it is meant to be left to Ivy.
	handedOver string
	// fails is true if stock is expected to refuse it.
	fails bool
	// generated queries may fail or not.
	generated bool
}

// An outcome is the jars, relative to the user's home, or an error.
type outcome struct {
	jars []string
	err  string
	home string
	// leftToIvy is true if the error only says that stock has to resolve it.
	leftToIvy bool
}

func newHome(t *testing.T, q query) string {
	home := t.TempDir()
	if q.m2 != "" {
		if err := os.CopyFS(filepath.Join(home, ".m2", "repository"), os.DirFS(q.m2)); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

// askStock resolves all queries in one JVM.
func askStock(t *testing.T, vars env.Vars, queries []query) []outcome {
	t.Helper()
	outcomes := make([]outcome, len(queries))
	var input strings.Builder
	for i, q := range queries {
		outcomes[i].home = newHome(t, q)
		fmt.Fprintf(&input, "%s\t%s\t%s\t%s\t%s\n", q.packages, q.exclusions, q.repositories, outcomes[i].home, q.settings)
	}
	classpath := lab.Jar(t, ".", "testdata/Resolver.java") + ":" + vars["SPARK_HOME"] + "/jars/*"
	file := lab.WriteFile(t, filepath.Join(t.TempDir(), "queries"), input.String())
	result := lab.Run(t, lab.Command(vars, "java", slices.Concat(lab.QuickJVM, []string{"-Dflavour=mint", "-cp", classpath, "Resolver", file})...))
	lines := strings.Split(strings.TrimSuffix(result.Stdout, "\n"), "\n")
	if result.Exit != 0 || len(lines) != len(queries) {
		t.Fatalf("the oracle failed: %+v", result)
	}
	for i, line := range lines {
		if jars, ok := strings.CutPrefix(line, "jars "); ok {
			outcomes[i].setJars(strings.FieldsFunc(jars, func(r rune) bool { return r == ',' }))
		} else {
			outcomes[i].err = line
		}
	}
	return outcomes
}

func (o *outcome) setJars(paths []string) {
	for _, path := range paths {
		// Stock lists a jar that only an evicted version had, and then warns that it is missing.
		if _, err := os.Stat(path); err == nil {
			o.jars = append(o.jars, strings.TrimPrefix(path, o.home))
		}
	}
}

func askOurs(t *testing.T, version string, vars env.Vars, q query, home string) outcome {
	host := &env.Host{Vars: vars, Dir: t.TempDir(), Home: vars["SPARK_HOME"], Version: version}
	request := maven.Request{
		Packages: q.packages, Exclusions: q.exclusions, Repositories: q.repositories,
		Properties:  java.SystemProperties(host, []string{"-Duser.home=" + home, "-Dflavour=mint"}),
		JavaVersion: func() string { version, _ := host.JavaVersion(); return version },
	}
	if q.settings != "" {
		request.IvySettings = &q.settings
	}
	paths, err := maven.Resolve(t.Context(), host, request, sparklog.New(io.Discard, false))
	o := outcome{home: home}
	if err != nil {
		o.err = err.Error()
		_, o.leftToIvy = errors.AsType[*diag.NeedsJVM](err)
	}
	for _, path := range paths {
		o.jars = append(o.jars, strings.TrimPrefix(path, home))
	}
	return o
}

// sortClassifiers sorts each run of one module's jars, which stock returns in
// an order that depends on the time of publication.
func sortClassifiers(jars []string) []string {
	jars = slices.Clone(jars)
	classifier := regexp.MustCompile(`(-(tests|extra|native|(linux|osx|windows)[-\w]*))?\.jar$`)
	for start, i := 0, 1; i <= len(jars); i++ {
		if i == len(jars) || classifier.ReplaceAllString(jars[i], "") != classifier.ReplaceAllString(jars[start], "") {
			slices.Sort(jars[start:i])
			start = i
		}
	}
	return jars
}

var ivyCrash = regexp.MustCompile("when data has not been loaded|retrieved to the same file|StackOverflowError")

// compare checks that a release and Firesteel agree on every query, and returns
// the number of generated ones that were left to Ivy.
func compare(t *testing.T, version string, queries []query) (leftToIvy int) {
	vars := lab.Vars(t, lab.Spark(t, version))
	vars["DEFAULT_ARTIFACT_REPOSITORY"] = "file:" + t.TempDir()
	vars["LIB_VERSION"] = "2"
	for i, stock := range askStock(t, vars, queries) {
		q := queries[i]
		t.Run(q.name, func(t *testing.T) {
			defer os.RemoveAll(stock.home) // Real packages are large.
			if !q.generated && q.fails != (stock.err != "") {
				t.Fatalf("the case does not do what it is meant to under stock: %v %s", stock.jars, stock.err)
			}
			home := newHome(t, q)
			ours := askOurs(t, version, vars, q, home)
			switch {
			case ours.leftToIvy && q.generated:
				leftToIvy++
			case ours.leftToIvy || q.handedOver != "":
				if !ours.leftToIvy || q.handedOver == "" || !strings.Contains(ours.err, q.handedOver) {
					t.Errorf("stock: %v %s\nours: %v %s", stock.jars, stock.err, ours.jars, ours.err)
				}
			case q.generated && ivyCrash.MatchString(stock.err):
				t.Skip("Ivy crashes on this graph")
			default:
				wantSame(t, stock, ours)
				if again := askOurs(t, version, vars, q, home); !slices.Equal(again.jars, ours.jars) {
					t.Errorf("with a warm cache: %v %s, after %v", again.jars, again.err, ours.jars)
				}
			}
		})
	}
	return leftToIvy
}

func wantSame(t *testing.T, stock, ours outcome) {
	t.Helper()
	if (ours.err != "") != (stock.err != "") {
		t.Fatalf("stock: %v %s\nours: %v %s", stock.jars, stock.err, ours.jars, ours.err)
	}
	if diff := cmp.Diff(sortClassifiers(stock.jars), sortClassifiers(ours.jars)); diff != "" {
		t.Fatalf("jars (-stock +ours):\n%s", diff)
	}
	for _, jar := range ours.jars {
		if digest(t, stock.home+jar) != digest(t, ours.home+jar) {
			t.Errorf("%s differs from stock's", jar)
		}
	}
}

func digest(t *testing.T, path string) uint32 {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, file); err != nil {
		t.Fatal(err)
	}
	return sum.Sum32()
}
