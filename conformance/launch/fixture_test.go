package launch

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// A fixture is a working directory full of applications and settings, and a
// Spark home with the parts that a pip install lacks.
type fixture struct{ dir, home string }

func newFixture(t *testing.T, version string) fixture {
	t.Helper()
	installed := lab.Spark(t, version)
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := fixture{dir: filepath.Join(root, "work"), home: filepath.Join(root, "spark")}
	for _, name := range []string{"RELEASE", "examples/jars/scopt.jar", "examples/jars/spark-examples_2.jar", "R/lib/sparkr.zip"} {
		lab.WriteFile(t, filepath.Join(f.home, name), "")
	}
	for _, name := range []string{"jars", "bin"} {
		if err := os.Symlink(filepath.Join(installed, name), filepath.Join(f.home, name)); err != nil {
			t.Fatal(err)
		}
	}
	const manifest = "META-INF/MANIFEST.MF"
	plain := jar(t, manifest, "Manifest-Version: 1.0\r\n\r\n")
	for name, content := range map[string]string{
		"app.jar":     jar(t, "META-INF/", "", manifest, "Manifest-Version: 1.0\r\nMain-Class: com.example.FromManifest\r\n\r\n"),
		"folded.jar":  jar(t, manifest, "Manifest-Version: 1.0\nmain-class: com.example.very.lo\n ng.Name\n\nName: x\nMain-Class: Not\n"),
		"late.jar":    jar(t, "A.class", "", "B.class", "", manifest, "Manifest-Version: 1.0\nMain-Class: Late\n"),
		"unended.jar": jar(t, manifest, "Manifest-Version: 1.0\nMain-Class: Unended"),
		"plain.jar":   plain, "my app.jar": plain, "lib/a.jar": plain, "lib/b.jar": plain, "lib/B2.jar": plain, "lib/sub/c.jar": plain,
		"lib/é.jar": plain, "lib/100%.jar": plain, "lib/.hidden.jar": plain, "text.jar": "not a zip",
		"job.py": "", "lib.py": "", "deps.zip": "", "job.R": "", "job.r": "", "data.txt": "", "data 2.txt": "", "env.tgz": "", "user.keytab": "",
		"hadoop/core-site.xml": "<configuration/>", "classes/A.class": "",

		"job.conf": "spark.app.name from file\nspark.executor.memory=3g\nspark.driver.memory : 3g  \nother.key=1\n" +
			"spark.files data.txt\nspark.tricky = a\\tb\\\n   c \\u00e9\\n\n",
		"extra.conf":   "spark.executor.memory=5g\nspark.driver.memory=5g\nspark.extra=yes\n",
		"cluster.conf": "spark.master=spark://127.0.0.1:1\nspark.submit.deployMode=cluster\nspark.master.rest.enabled=true\n",
		"connect.conf": "spark.api.mode=connect\n",

		"conf/empty/.keep": "",
		"conf/defaults/spark-defaults.conf": "# defaults\nspark.driver.memory 4g\nspark.executor.cores 3\nspark.jars lib/b.jar\n" +
			"spark.driver.extraJavaOptions -Dfrom=defaults \"-Dspaced=a b\"\nspark.driver.extraClassPath classes:lib/*\n" +
			"spark.driver.extraLibraryPath /opt/native\nspark.yarn.queue nightly\nspark.yarn.dist.files data.txt#renamed\n",
		"conf/master/spark-defaults.conf": "spark.master k8s://127.0.0.1:1\nspark.driver.host here\nspark.executor.instances 4\n",
		"conf/opts/java-opts":             "-Dspark.from.opts=1 '-Dquoted=a b'\r\n\n  -XX:+UseG1GC # -Dno=comment\n",
	} {
		lab.WriteFile(t, filepath.Join(f.dir, name), content)
	}
	if err := os.Symlink("lib/a.jar", filepath.Join(f.dir, "link.jar")); err != nil {
		t.Fatal(err)
	}
	return f
}

// jar returns a zip of names and contents, in the order given.
func jar(t *testing.T, namesAndContents ...string) string {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i := 0; i < len(namesAndContents); i += 2 {
		entry, err := w.Create(namesAndContents[i])
		if err == nil {
			_, err = entry.Write([]byte(namesAndContents[i+1]))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}
