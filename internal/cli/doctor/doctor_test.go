package doctor

import (
	"os"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// TestFindings examines stand-ins for Spark, Java and Python. The tests in
// conformance/callers examine the real ones.
func TestFindings(t *testing.T) {
	for _, c := range []struct {
		build, file, content string
		flags                string
		topic                string
		level                Level
		want                 string
	}{
		{"3.5.5", "", "", "", "Java", OK, "17.0.9"},
		{"3.5.5-amzn-1", "", "", "", "Spark", Warn, "spark.firesteel.profile=3.5.5 "},
		{"3.5.5-amzn-1", "conf/spark-defaults.conf", "spark.firesteel.profile 3.5.5", "", "Spark", OK, "treated as Apache's 3.5.5"},
		{"3.5.5", "conf/spark-env.sh", "A=1\r\n", "", "Conf", Warn, "CRLF"},
		{"4.1.0", "path/java", "#!/bin/sh\nexit 1", "", "Java", Fail, "does not run"},
		{"4.1.0", "path/java", "#!/bin/sh\nexit 1", "--deploy-mode cluster", "Java", Warn, "does not run"},
		{"4.1.0", "path/python3", "#!/bin/sh\necho hello", "", "Python", Warn, "does not answer as Python would"},
		{"4.1.0", "bin/spark-class.stock-4.0.0", "", "", "Install", Fail, "undone"},
	} {
		home := t.TempDir()
		files := map[string]string{
			"jars/spark-core_2.13-" + c.build + ".jar": "", "bin/spark-class": "",
			"path/java": "#!/bin/sh\necho 'openjdk version \"17.0.9\"'", "path/python3": "#!/bin/sh\necho; echo python-is 3 12 none",
		}
		if c.file != "" {
			files[c.file] = c.content
		}
		for name, content := range files {
			if err := os.Chmod(lab.WriteFile(t, home+"/"+name, content), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		host, err := env.Load(env.Process{Dir: home, Environ: []string{"SPARK_HOME=" + home, "PATH=" + home + "/path"}})
		if err != nil {
			t.Fatal(err)
		}
		a, err := args.Parse(host, strings.Fields("--doctor "+c.flags))
		if err != nil {
			t.Fatal(err)
		}
		var got Finding
		for got = range Examine(t.Context(), a) {
			if got.Topic == c.topic {
				break
			}
		}
		if got.Topic != c.topic || got.Level != c.level || !strings.Contains(got.Text+strings.Join(got.Hints, " "), c.want) {
			t.Errorf("got %+v, want %s %s with %q", got, c.level, c.topic, c.want)
		}
	}
}
