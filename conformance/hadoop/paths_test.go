package hadoop_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

func TestPathsEqualHadoops(t *testing.T) {
	t.Parallel()
	host := newHost(t, lab.Newest())
	var dirs []string
	var ours []properties
	for _, defaultFS := range []string{"file:///", "local", "hdfs://localhost:1", "hdfs://localhost:1/base/", "localhost:1", "hdfs://localhost"} {
		files := connect(t, host, properties{"spark.hadoop.fs.defaultFS": defaultFS})
		texts := []string{"/", "/a//b/", "a/../b", ".", "/a b/%20#c?d", "/a/./b:c", "file:/a", "file:///a/b", "hdfs://localhost:2/", "hdfs://localhost:2/a"}
		if strings.Contains(defaultFS, "localhost") {
			texts = append(texts, "hdfs:/a", "hdfs:///a")
		}
		for _, text := range texts {
			p := storage.ParsePath(text)
			dirs = append(dirs, question(t, properties{"default": defaultFS, "path": text}))
			ours = append(ours, properties{"text": p.String(), "name": p.Name(), "qualified": files.Qualify(p).String(), "home": files.Home(p).String()})
		}
	}
	for i, answer := range ask(t, host, "path", dirs...) {
		if diff := cmp.Diff(answer, ours[i]); diff != "" {
			t.Errorf("%s(-Hadoop +ours):\n%s", lab.ReadFile(t, filepath.Join(dirs[i], "question")), diff)
		}
	}
}

func TestGlobsEqualHadoops(t *testing.T) {
	t.Parallel()
	host := newHost(t, lab.Newest())
	for _, name := range []string{"a.jar", "b.jar", "ab.zip", ".hidden", ".a.jar.crc", "st*r", "a,b", "é (1)+.jar", "lib/c.jar", "lib/deep/d.jar", "other/e.jar"} {
		lab.WriteFile(t, filepath.Join(host.Dir, name), "")
	}
	check(t, os.Symlink("lib", filepath.Join(host.Dir, "link")))
	patterns := []string{
		"*", "*.jar", "?.jar", "*/*.jar", "**/*.jar", "*/*/*", "[ab].jar", "[!a].jar", "[^a].jar", "[a-c]*", "{a,b}.jar", "{a,{b,x}}.jar", "a{,b}.*",
		"{lib/deep,other}/*", "{a,a}.jar", `st\*r`, "a,b", "? (1)+.*", "lib", "absent", "absent/*", "a.jar/*", "*/deep", "lib/../*.zip", "[a", "{a",
	}
	var dirs []string
	for _, pattern := range patterns {
		dirs = append(dirs, question(t, properties{"pattern": pattern}))
	}
	files := connect(t, host, nil)
	for i, answer := range ask(t, host, "glob", dirs...) {
		matches, err := files.Glob(t.Context(), storage.ParsePath(patterns[i]))
		if got := pathsOf(matches); got != answer["matches"] || (err != nil) != (answer["error"] != "") {
			t.Errorf("%s: got %q, %v; Hadoop has %q", patterns[i], got, err, answer)
		}
	}
}

func pathsOf(infos []storage.Info) string {
	var paths []string
	for _, info := range infos {
		paths = append(paths, info.Path.String())
	}
	return strings.Join(paths, "\n")
}
