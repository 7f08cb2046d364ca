package maven

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// A fixture has g:a:1, which needs g:b:1, behind a server that can misbehave.
type fixture struct {
	*lab.Repository
	t       *testing.T
	server  *lab.RepositoryServer
	fault   atomic.Pointer[fault]
	host    *env.Host
	request Request
}

type fault func(http.ResponseWriter, *http.Request) bool

const pomPackaging = "<packaging>pom</packaging>"

var both = []string{"g_a-1.jar", "g_b-1.jar"}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Repository: lab.NewRepository(t, t.TempDir()), t: t}
	f.Add("g:a:1", lab.Dependencies("g:b:1"))
	f.Add("g:b:1")
	f.server = lab.ServeRepository(t, f.Dir, func(w http.ResponseWriter, r *http.Request) bool {
		fault := f.fault.Load()
		return fault != nil && (*fault)(w, r)
	})
	dir := t.TempDir()
	f.host = &env.Host{Dir: dir, Version: "4.3.0", Vars: env.Vars{"DEFAULT_ARTIFACT_REPOSITORY": f.server.URL}}
	f.request = Request{
		Packages: "g:a:1", IvyHome: "ivy", Properties: map[string]string{"user.home": dir}, JavaVersion: func() string { return "17.0.1" },
	}
	return f
}

func (f *fixture) misbehave(with fault) { f.fault.Store(&with) }

// answer gives one status to every request whose path ends with suffix.
func (f *fixture) answer(suffix string, status int) {
	f.misbehave(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, suffix) {
			w.WriteHeader(status)
		}
		return strings.HasSuffix(r.URL.Path, suffix)
	})
}

func (f *fixture) wantHandOver(reason string) string {
	f.t.Helper()
	jars, err := f.resolve()
	if handOver, ok := errors.AsType[*diag.NeedsJVM](err); !ok || !strings.Contains(handOver.Reason, reason) {
		f.t.Fatalf("got %v, %v; want the reason %q", jars, err, reason)
	}
	return err.Error()
}

func (f *fixture) resolve() ([]string, error) {
	paths, err := Resolve(f.t.Context(), f.host, f.request, sparklog.New(io.Discard, false))
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, f.host.Abs("ivy/jars")+"/")
	}
	return paths, err
}

func (f *fixture) wantJars(want ...string) {
	f.t.Helper()
	if got, err := f.resolve(); err != nil || !slices.Equal(got, want) {
		f.t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

// wantError returns the message with its hints.
func (f *fixture) wantError(parts ...string) string {
	f.t.Helper()
	jars, err := f.resolve()
	if _, toIvy := errors.AsType[*diag.NeedsJVM](err); err == nil || toIvy {
		f.t.Fatalf("got %v, %v; want an error", jars, err)
	}
	text := strings.Join(append(diag.Hints(err), err.Error()), "\n")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.t.Errorf("no %q in:\n%s", part, text)
		}
	}
	return text
}

// wantSoundCache checks that each cached file is the repository's, and whole.
func (f *fixture) wantSoundCache() {
	f.t.Helper()
	_ = filepath.WalkDir(f.host.Dir, func(path string, entry fs.DirEntry, _ error) error {
		name := strings.TrimPrefix(entry.Name(), "g_")
		switch ext := filepath.Ext(name); ext {
		case ".jar", ".pom":
			if lab.ReadFile(f.t, path) != lab.ReadFile(f.t, f.Path("g:"+name[:1]+":1", ext)) {
				f.t.Errorf("%s is damaged", path)
			}
		case fileutil.PartSuffix:
			f.t.Errorf("%s was left behind", path)
		}
		return nil
	})
}

func TestFaultyDownloads(t *testing.T) {
	faults := map[string]struct {
		answer  func(w http.ResponseWriter, content string)
		message string
	}{
		"truncated": {func(w http.ResponseWriter, content string) {
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			fmt.Fprint(w, content[:len(content)/2])
		}, "unexpected EOF"},
		"altered":      {func(w http.ResponseWriter, content string) { fmt.Fprint(w, content, " ") }, "wrong checksum"},
		"server error": {func(w http.ResponseWriter, _ string) { w.WriteHeader(http.StatusBadGateway) }, "HTTP 502"},
		"hung up":      {func(http.ResponseWriter, string) { panic(http.ErrAbortHandler) }, "transfer failed"},
	}
	for name, c := range faults {
		for _, suffix := range []string{".pom", ".jar"} {
			t.Run(name+suffix, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t)
				content := lab.ReadFile(t, f.Path("g:b:1", suffix))
				var failures atomic.Int64
				f.misbehave(func(w http.ResponseWriter, r *http.Request) bool {
					if !strings.HasSuffix(r.URL.Path, "b-1"+suffix) || failures.Add(-1) < 0 {
						return false
					}
					c.answer(w, content)
					return true
				})
				failures.Store(1000)
				f.wantError("g#b;1", c.message, "needed by g:a:1", "tried "+f.server.URL+"/g/b/1/b-1"+suffix)
				f.wantSoundCache()
				failures.Store(1) // A retry gets past this one.
				f.wantJars(both...)
				f.wantSoundCache()
			})
		}
	}
}

func TestJarWithoutChecksum(t *testing.T) {
	f := newFixture(t)
	if err := os.Remove(f.Path("g:b:1", ".jar.sha1")); err != nil {
		t.Fatal(err)
	}
	jar := lab.ReadFile(t, f.Path("g:b:1", ".jar"))
	lab.WriteFile(t, f.Path("g:b:1", ".jar"), "<html>Please sign in</html>")
	f.wantError("not a jar")
	lab.WriteFile(t, f.Path("g:b:1", ".jar"), jar)
	f.wantJars(both...)
	f.wantSoundCache()
}

func TestChecksumSpellings(t *testing.T) {
	for _, format := range []string{"%s\r\n", "\ufeff%s", "%s  b-1.jar\n", "SHA1(b-1.jar)= %s"} {
		f := newFixture(t)
		path := f.Path("g:b:1", ".jar.sha1")
		sum := lab.ReadFile(t, path)
		lab.WriteFile(t, path, fmt.Sprintf(format, strings.ToUpper(sum)))
		f.wantJars(both...)
		f.request.IvyHome = "other"
		lab.WriteFile(t, path, fmt.Sprintf(format, strings.Repeat("0", 40)))
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			f.t = t
			f.wantError("wrong checksum", "spark.firesteel.resolver=ivy")
		})
	}
}

func TestRepeatTouchesNoNetwork(t *testing.T) {
	f := newFixture(t)
	f.POM("g:all:1", pomPackaging, lab.Dependencies("g:a:1", "g:bare:1"))
	f.Jar("g:bare:1", "")
	f.request.Packages = "g:all:1"
	want := []string{"g_a-1.jar", "g_bare-1.jar", "g_b-1.jar"}
	f.wantJars(want...)
	// The first server may yet get the request for an absent jar's checksum, which was given up.
	second := lab.ServeRepository(t, f.Dir, nil)
	f.host.Vars["DEFAULT_ARTIFACT_REPOSITORY"] = second.URL
	f.wantJars(want...)
	f.request.Packages = "g:a:1"
	f.wantJars(both...)
	if requests := second.Requests.Load(); requests != 0 {
		t.Errorf("%d more requests", requests)
	}
}

func TestWhatIsAskedAgain(t *testing.T) {
	f := newFixture(t)
	f.wantJars(both...)
	lab.WriteFile(t, f.host.Abs("ivy/jars/g_b-1.jar"), "cut")
	lab.WriteFile(t, f.host.Abs("ivy/cache/.firesteel/files/g/a/1/a-1.pom"), "")
	f.wantJars(both...)
	f.wantSoundCache()

	f.request.Packages = "g:b:+"
	f.wantJars("g_b-1.jar")
	f.Add("g:b:2")
	f.wantJars("g_b-2.jar")

	f.Add("g:c:1", lab.Dependencies("g:b:${env.WHICH}"))
	f.request.Packages = "g:c:1"
	for _, version := range []string{"1", "2"} {
		f.host.Vars["WHICH"] = version
		f.wantJars("g_c-1.jar", "g_b-"+version+".jar")
	}
}

func TestNotFoundNamesEveryRepository(t *testing.T) {
	f := newFixture(t)
	f.Add("g:b:1", lab.Dependencies("g:c:1"))
	f.request.Repositories = "http://ann:s3cret@127.0.0.1:1/private"
	text := f.wantError("unresolved dependency: g#c;1: not found", "needed by g:b:1\n    needed by g:a:1", "/.m2/repository/g/c/1/c-1.pom: not there",
		f.server.URL+"/g/c/1/c-1.pom: not there", "http://127.0.0.1:1/private/g/c/1/c-1.pom: unreachable")
	if strings.Contains(text, "s3cret") {
		t.Errorf("the password shows:\n%s", text)
	}
}

func TestCredentials(t *testing.T) {
	f := newFixture(t)
	f.misbehave(func(w http.ResponseWriter, r *http.Request) bool {
		if user, password, _ := r.BasicAuth(); user == "ann" && password == "p@ss" {
			return false
		}
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	f.wantError("HTTP 401", "USER:PASSWORD@")
	f.request.Repositories = strings.Replace(f.server.URL, "//", "//ann:p%40ss@", 1)
	f.wantJars(both...)
}

func TestJarMissingFromM2(t *testing.T) {
	f := newFixture(t)
	lab.NewRepository(t, f.host.Abs(".m2/repository")).POM("g:b:1")
	f.wantJars(both...)
}

func TestProxyProperties(t *testing.T) {
	f := newFixture(t)
	f.misbehave(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Host == "127.0.0.1:1" && r.Header.Get("Proxy-Authorization") == "Basic YTpi" {
			return false
		}
		w.WriteHeader(http.StatusProxyAuthRequired)
		return true
	})
	proxy, _ := url.Parse(f.server.URL)
	f.host.Vars["DEFAULT_ARTIFACT_REPOSITORY"] = "http://127.0.0.1:1/"
	for name, value := range map[string]string{"Host": proxy.Hostname(), "Port": proxy.Port(), "User": "a", "Password": "b"} {
		f.request.Properties["http.proxy"+name] = value
	}
	f.wantError("unreachable") // Loopback bypasses the proxy.
	f.request.Properties["http.nonProxyHosts"] = ""
	f.wantJars(both...)
}

// Nothing is sent here: the test only asks which proxy would be used.
func TestProxyChoice(t *testing.T) {
	s := &system{
		host:       &env.Host{Vars: env.Vars{"https_proxy": "http://127.0.0.1:2", "NO_PROXY": "inside.test"}},
		properties: map[string]string{"http.proxyHost": "127.0.0.1", "http.nonProxyHosts": "*.Near.test|other"},
	}
	for address, want := range map[string]string{
		"https://far.test": "http://127.0.0.1:2", "https://a.inside.test": "<nil>", "http://far.test": "http://127.0.0.1:80", "http://a.near.test": "<nil>",
	} {
		if got, err := s.proxy(httptest.NewRequest(http.MethodGet, address, nil)); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %v; want %s", address, got, err, want)
		}
	}
}

func TestCoordinatesStayInside(t *testing.T) {
	for _, bad := range []string{"..:x:1", "g:..:1", "g:x:..", "g:../../x:1", "g:x:1/../../..", `g:x\y:1`, "g:x:1?q", "g:x%2f:1", "g:b:1 classifier=../../x"} {
		f := newFixture(t)
		f.Add("g:a:1", lab.Dependencies(bad))
		f.wantError("cannot be part of a Maven coordinate")
		if entries, _ := os.ReadDir(f.host.Dir); len(entries) != 1 {
			t.Errorf("%s: wrote %v", bad, entries)
		}
	}
}

func TestLimits(t *testing.T) {
	f := newFixture(t)
	f.Add("g:a:1", "<dependencyManagement>"+lab.Dependencies("g:b:1 scope=import")+"</dependencyManagement>")
	f.Add("g:b:1", "<parent>"+lab.Identity("g:a:1")+"</parent>")
	f.wantError("g:a:1 is its own parent or imports itself")

	doubling := "<p0/>"
	for i := range 60 {
		doubling += fmt.Sprintf("<p%d>${p%d}${p%d}</p%d>", i+1, i, i, i+1)
	}
	f.Add("g:c:1", "<properties>"+doubling+"</properties>", lab.Dependencies("g:b:${p60}"))
	f.request.Packages = "g:c:1"
	f.wantError("expands to more than")

	f.Add("g:d:1", strings.Repeat(" ", maxDocument))
	f.request.Packages = "g:d:1"
	f.wantError("larger than 16 MB")
}

func TestWideGraph(t *testing.T) {
	f := newFixture(t)
	var libraries []string
	for i := range 400 {
		libraries = append(libraries, fmt.Sprintf("g:lib%d:1", i))
		f.Add(libraries[i], lab.Dependencies("g:a:1"))
	}
	f.Add("g:all:1", lab.Dependencies(libraries...))
	f.request.Packages = "g:all:1"
	if jars, err := f.resolve(); err != nil || len(jars) != 403 {
		t.Errorf("%d jars, %v", len(jars), err)
	}
}

func TestLeftToIvy(t *testing.T) {
	untrusted, _ := lab.ServeRepositoryTLS(t, t.TempDir(), nil)
	for reason, setup := range map[string]func(f *fixture){
		"is a snapshot":                func(f *fixture) { f.Add("g:a:1", lab.Dependencies("g:b:2-SNAPSHOT")) },
		"is in Ivy's local repository": func(f *fixture) { lab.WriteFile(t, f.host.Abs("ivy/local/g/b/1/ivys/ivy.xml"), "") },
		"-Djavax.net.ssl.keyStore":     func(f *fixture) { f.request.Properties["javax.net.ssl.keyStore"] = "x" },
		"which is not a file":          func(f *fixture) { f.request.Properties["javax.net.ssl.trustStore"] = "x" },
		"whether g:b:1 has a jar": func(f *fixture) {
			f.POM("g:b:1", pomPackaging)
			f.answer("b-1.jar", http.StatusInternalServerError)
		},
		"not an http, https or file": func(f *fixture) { f.request.Repositories = "s3://127.0.0.1:1/x" },
		"certificate":                func(f *fixture) { f.host.Vars["DEFAULT_ARTIFACT_REPOSITORY"] = untrusted.URL },
		"not well-formed XML":        func(f *fixture) { f.Add("g:b:1", "&own;") },
		"nested more than":           func(f *fixture) { f.Add("g:b:1", strings.Repeat("<a>", 1000)) },
		"the JVM's java.vendor":      func(f *fixture) { f.Add("g:b:1", lab.Dependencies("g:c:${java.vendor}")) },
		"no maven-metadata.xml":      func(f *fixture) { f.request.Packages = "g:unlisted:+" },
		"several classifiers": func(f *fixture) {
			f.host.Version = "3.5.1"
			f.Add("g:a:1", lab.Dependencies("g:b:1", "g:b:1 classifier=x"))
		},
	} {
		f := newFixture(t)
		setup(f)
		f.wantHandOver(reason)
	}
}

// The addresses are only read here, never contacted.
func TestDefaultRepositoriesComeFromSpark(t *testing.T) {
	for _, version := range lab.Releases() {
		got, err := defaultRepositories(&env.Host{Home: lab.Spark(t, version)})
		if err != nil || len(got) != 2 || !strings.HasSuffix(got[0], "/maven2/") || !strings.HasPrefix(got[1], "https://") {
			t.Fatalf("%s: %v, %v", version, got, err)
		}
		rootless, err := (&settings{roots: []string{""}}).addresses(&env.Host{Home: lab.Spark(t, version)})
		if err != nil || rootless[0] != got[0] {
			t.Errorf("%s: an <ibiblio> without a root stands for %v, %v", version, rootless, err)
		}
	}
}

func TestParsersOnRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"1", "10", "0", ".", "-", "+", "rc", "dev", "Final", "a", "[", "]", "(", ")", ",", ":", "/", "..", " ", "é"}
	text := func() (s string) {
		for range random.IntN(8) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 20000 {
		a, b := text(), text()
		if compareVersions(a, a) != 0 || cmp.Compare(compareVersions(a, b), 0) != -cmp.Compare(compareVersions(b, a), 0) {
			t.Fatalf("%q and %q are not in one order", a, b)
		}
		if !floats(a) && fits(a, b) != (a == b) {
			t.Fatalf("the fixed version %q fits %q", a, b)
		}
		i, err := parseCoordinate(a + ":" + b + ":" + text())
		if err == nil && checkNames(i.group, i.artifact, i.version) == nil && !filepath.IsLocal(i.file(".jar")) {
			t.Fatalf("%s leads to %s", i, i.file(".jar"))
		}
	}
}
