// Package packages compares --packages with stock Spark's Ivy.
package packages

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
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
	// The name of t.TempDir can have a comma, which would split stock's list of jars.
	home, err := os.MkdirTemp("", "home")
	lab.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	if q.m2 != "" {
		lab.Must(t, os.CopyFS(filepath.Join(home, ".m2", "repository"), os.DirFS(q.m2)))
	}
	return home
}

// An oracle resolves with a release's own code, in one JVM that starts when it is first needed.
type oracle struct {
	version, jar string
	vars         env.Vars
	// dir is Firesteel's working directory.
	dir string
	jvm func() (io.Writer, *bufio.Reader)
}

func newOracle(t *testing.T, version string) *oracle {
	o := &oracle{version: version, vars: lab.Vars(t, lab.Spark(t, version)), jar: lab.Jar(t, ".", "testdata/Resolver.java"), dir: t.TempDir()}
	o.vars["DEFAULT_ARTIFACT_REPOSITORY"] = "file:" + t.TempDir()
	o.vars["LIB_VERSION"] = "2"
	o.jvm = sync.OnceValues(func() (io.Writer, *bufio.Reader) {
		classpath := o.jar + ":" + o.vars["SPARK_HOME"] + "/jars/*"
		cmd := lab.Command(o.vars, "java", slices.Concat(lab.QuickJVM, []string{"-Dflavour=mint", "-cp", classpath, "Resolver"})...)
		cmd.Stderr = os.Stderr
		input, err := cmd.StdinPipe()
		lab.Must(t, err)
		output, err := cmd.StdoutPipe()
		lab.Must(t, err)
		lab.Must(t, cmd.Start())
		t.Cleanup(func() {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		})
		return input, bufio.NewReader(output)
	})
	return o
}

func (o *oracle) askStock(t *testing.T, q query, home string) outcome {
	t.Helper()
	input, output := o.jvm()
	fmt.Fprintf(input, "%s\t%s\t%s\t%s\t%s\n", q.packages, q.exclusions, q.repositories, home, q.settings)
	line, err := output.ReadString('\n')
	if err != nil {
		t.Fatalf("the oracle failed: %v", err)
	}
	result := outcome{home: home}
	if jars, ok := strings.CutPrefix(line, "jars "); ok {
		result.setJars(strings.FieldsFunc(jars, func(r rune) bool { return r == ',' || r == '\n' }))
	} else {
		result.err = line
	}
	return result
}

func (o *outcome) setJars(paths []string) {
	for _, path := range paths {
		// Stock lists a jar that only an evicted version had, and then warns that it is missing.
		if _, err := os.Stat(path); err == nil {
			o.jars = append(o.jars, strings.TrimPrefix(path, o.home))
		}
	}
}

func (o *oracle) askOurs(t *testing.T, q query, home string) outcome {
	host := &env.Host{Vars: o.vars, Dir: o.dir, Home: o.vars["SPARK_HOME"], Version: o.version}
	request := maven.Request{
		Packages: q.packages, Exclusions: q.exclusions, Repositories: q.repositories,
		Properties:  java.SystemProperties(host, []string{"-Duser.home=" + home, "-Dflavour=mint"}),
		JavaVersion: func() string { version, _ := host.JavaVersion(); return version },
	}
	if q.settings != "" {
		request.IvySettings = &q.settings
	}
	paths, err := maven.Resolve(t.Context(), host, request, sparklog.New(io.Discard, false))
	result := outcome{home: home}
	if err != nil {
		result.err = err.Error()
		_, result.leftToIvy = errors.AsType[*diag.NeedsJVM](err)
	}
	for _, path := range paths {
		result.jars = append(result.jars, strings.TrimPrefix(path, home))
	}
	return result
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

// compare checks that a release and Firesteel agree on every query.
func compare(t *testing.T, version string, queries []query) {
	o := newOracle(t, version)
	for _, q := range queries {
		t.Run(q.name, func(t *testing.T) {
			stock := o.askStock(t, q, newHome(t, q))
			if q.fails != (stock.err != "") {
				t.Fatalf("the case does not do what it is meant to under stock: %v %s", stock.jars, stock.err)
			}
			ours := o.askOurs(t, q, newHome(t, q))
			if ours.leftToIvy || q.handedOver != "" {
				if !ours.leftToIvy || q.handedOver == "" || !strings.Contains(ours.err, q.handedOver) {
					t.Errorf("stock: %v %s\nours: %v %s", stock.jars, stock.err, ours.jars, ours.err)
				}
				return
			}
			wantSame(t, stock, ours)
			if again := o.askOurs(t, q, ours.home); !slices.Equal(again.jars, ours.jars) {
				t.Errorf("with a warm cache: %v %s, after %v", again.jars, again.err, ours.jars)
			}
		})
	}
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
