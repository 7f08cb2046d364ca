package packages

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// redirectedJars copies from a release the classes that resolve packages, in jars of
// the same names, and has them name these two default repositories.
func redirectedJars(t *testing.T, version string, addresses ...string) string {
	dir := t.TempDir()
	// A string of a class file: the byte 1, its length in two bytes, and its text.
	constant := regexp.MustCompile(`(?s)\x01\x00.https://[!-~]+`)
	for _, pattern := range []string{"spark-common-utils_*", "spark-core_*"} {
		paths, _ := filepath.Glob(filepath.Join(lab.Spark(t, version), "jars", pattern))
		original, err := zip.OpenReader(paths[0])
		must(t, err)
		defer original.Close()
		var content strings.Builder
		jar := zip.NewWriter(&content)
		for _, entry := range original.File {
			if !strings.HasSuffix(entry.Name, "/MavenUtils$.class") && !strings.HasSuffix(entry.Name, "/SparkSubmitUtils$.class") {
				continue
			}
			from, err := entry.Open()
			must(t, err)
			code, err := io.ReadAll(from)
			must(t, err)
			to, err := jar.Create(entry.Name)
			must(t, err)
			_, err = to.Write(constant.ReplaceAllFunc(code, func([]byte) (text []byte) {
				text, addresses = append([]byte{1, 0, byte(len(addresses[0]))}, addresses[0]...), addresses[1:]
				return text
			}))
			must(t, err)
		}
		must(t, jar.Close())
		lab.WriteFile(t, filepath.Join(dir, filepath.Base(paths[0])), content.String())
	}
	if len(addresses) > 0 {
		t.Fatalf("Spark %s names its default repositories elsewhere", version)
	}
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDefaultsComeFromTheJobsSpark(t *testing.T) {
	for _, version := range lab.Releases() {
		s := newSite(t, version)
		for _, name := range []string{"SPARK_HOME", "DEFAULT_ARTIFACT_REPOSITORY", "SPARK_SUBMIT_OPTS"} {
			delete(s.vars, name)
		}
		s.vars["PATH"], s.vars["HADOOP_CONF_DIR"] = t.TempDir(), t.TempDir()
		jars, archives := redirectedJars(t, version, s.server.URL+"/empty/", s.server.URL), t.TempDir()
		must(t, lab.Exec("jar", "cMf", archives+"/spark.zip", "-C", jars, "."))
		must(t, lab.Exec("tar", "czf", archives+"/spark.tar.gz", "-C", jars, "."))
		job := func(setting string, words ...string) []string {
			return append(words, "--master", "yarn", "--deploy-mode", "cluster", "--conf", "spark.firesteel.sparkVersion="+version,
				"--conf", "spark.jars.ivy="+s.ivy, "--conf", setting, "--class", "A", "local:///a.jar")
		}
		wantJar := func(name string, words []string) {
			t.Helper()
			if p := s.plan(words...); p.Route != "native" || !strings.HasSuffix(p.Conf["spark.yarn.dist.jars"], name) {
				t.Errorf("%v: %+v", words, p)
			}
		}
		inFolder := "spark.yarn.jars=local:/extra.jar," + jars + "/*"
		for _, setting := range []string{"spark.yarn.archive=" + archives + "/spark.zip", "spark.yarn.archive=file:" + archives + "/spark.tar.gz", inFolder} {
			s.clearCache()
			wantJar("g_b-1.jar", job(setting, "--packages", "g:b:1"))
		}
		lab.Expect(t, s.ours(job(inFolder, "--dry-run", "--packages", "g:no:1")...), 1, s.server.URL+"/empty/g/no", "check the coordinate")

		// The addresses are in the cache now, and are not needed for what another repository has.
		must(t, os.RemoveAll(jars))
		wantJar("g_c-1.jar", job(inFolder, "--packages", "g:c:1"))
		s.clearCache()
		lab.Expect(t, s.ours(job(inFolder, "--dry-run", "--packages", "g:c:1")...), 1, "cannot be read from spark.yarn.jars=", "--repositories")
		wantJar("g_c-1.jar", job(inFolder, "--packages", "g:c:1", "--repositories", s.server.URL))
	}
}
