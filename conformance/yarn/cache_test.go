package yarn

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

func (c *cluster) testLibraryCache(t *testing.T) {
	const user, cache = "cacher", "/user/cacher/.firesteel-libs"
	home := slimHome(t, lab.Newest())
	extra := lab.WriteFile(t, home+"/jars/extra.jar", "first")
	vars := c.client(t, home, user)
	submit := func(options ...string) *lab.Process {
		return c.start(t, vars, append(options, "--deploy-mode=cluster", "--queue=parked", noWait,
			"--conf=spark.firesteel.yarn.libCache=true", "--class=App", "app.jar")...)
	}

	// No upload ends before every client has found the cache empty and begun its own.
	const clients = 3
	uploading, all := make(chan bool, clients), make(chan bool)
	together := c.stagingThrough(t, func(method string, request []byte) relayAction {
		if method == "create" && strings.Contains(string(request), "__spark_libs__") {
			uploading <- true
			<-all
		}
		return deliver
	})
	var racers []*lab.Process
	for range clients {
		racers = append(racers, submit(together))
	}
	lab.Eventually(t, "all uploads", func() bool { return len(uploading) == clients })
	close(all)
	for _, racer := range racers {
		lab.Expect(t, racer.Wait(), 0, "Keeping Spark's libraries in")
	}
	entries := c.list(t, cache)
	if len(entries) != 1 {
		t.Fatalf("the cache holds %v", entries)
	}
	file, err := c.files.Open(t.Context(), entries[0].Path)
	lab.Must(t, err)
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	lab.Must(t, err)
	if want := fmt.Sprintf("spark-libs-%x.zip", sum.Sum(nil)); entries[0].Path.Name() != want {
		t.Errorf("%s should be called %s", entries[0].Path, want)
	}
	for _, staging := range c.list(t, "/user/"+user+"/.sparkStaging") {
		if files := c.list(t, staging.Path.String()); len(files) != 2 {
			t.Errorf("staged more than the application and its configuration: %v", files)
		}
	}

	reused := "Reusing Spark's libraries in " + entries[0].Path.String()
	lab.Expect(t, submit().Wait(), 0, reused)
	// Another machine, whose own cache cannot be written.
	vars["FIRESTEEL_CACHE_DIR"] = extra
	lab.Expect(t, submit().Wait(), 0, reused)
	delete(vars, "FIRESTEEL_CACHE_DIR")

	// The jvm route is given the same archive.
	fallback := c.start(t, withFakeJava(t, vars), "--deploy-mode=cluster", "--conf=spark.firesteel.yarn.libCache=true",
		"--files=webhdfs://127.0.0.1:1/data.txt", "--class=App", "app.jar").Wait()
	lab.Expect(t, fallback, 0, "org.apache.spark.deploy.SparkSubmit", "spark.yarn.archive="+entries[0].Path.String())

	before, err := os.Stat(extra)
	lab.Must(t, err)
	lab.WriteFile(t, extra, "other")
	lab.Must(t, os.Chtimes(extra, before.ModTime(), before.ModTime()))
	lab.Expect(t, submit().Wait(), 0, "Keeping Spark's libraries in")
	if entries := c.list(t, cache); len(entries) != 2 {
		t.Errorf("after a jar has changed, the cache holds %v", entries)
	}

	lab.Must(t, c.files.Chmod(t.Context(), c.path(cache), 0o777))
	lab.Expect(t, submit().Wait(), 1, "is not private to "+user)
}
