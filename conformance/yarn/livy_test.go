package yarn

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// testLivy has Livy's real server run a batch for a proxy user, from a Spark
// home with Firesteel installed and with no Java for it to fall back on.
func (c *cluster) testLivy(t *testing.T) {
	home, port, conf := lab.InstalledSpark(t, lab.Releases()[0]), lab.FreePort(t), t.TempDir()
	lab.WriteFile(t, conf+"/livy.conf", fmt.Sprintf(`livy.server.host = 127.0.0.1
livy.server.port = %d
livy.ui.enabled = false
livy.spark.master = yarn
livy.spark.deploy-mode = cluster
livy.impersonation.enabled = true
livy.server.yarn.poll-interval = 200ms
livy.file.local-dir-whitelist = %s
`, port, c.dir))
	vars := c.Vars(t, home)
	vars["LIVY_HOME"], vars["LIVY_LOG_DIR"] = conf, conf
	// Livy kills a job as itself, so it has to be one of YARN's administrators.
	vars["LIVY_CONF_DIR"], vars["HADOOP_USER_NAME"], vars["JAVA_HOME"], vars["PATH"] = conf, "hadoop", "/nonexistent", os.Getenv("PATH")
	// Livy brings a Hadoop 2 client, which lacks the lab's class for groups.
	site := c.Conf(t, map[string]string{"hadoop.security.group.mapping": "org.apache.hadoop.security.ShellBasedUnixGroupsMapping"})
	lab.WriteFile(t, site+"/log4j.properties", "log4j.rootLogger=INFO,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\nlog4j.appender.out.layout=org.apache.log4j.SimpleLayout\n")
	args := slices.Concat(lab.QuickJVM, []string{
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "-Djava.io.tmpdir=" + t.TempDir(),
		"-cp", site + ":" + lab.MavenJars(t, "conformance/yarn/testdata/livy/pom.xml"), "org.apache.livy.server.LivyServer",
	})
	lab.Start(t, lab.Command(vars, lab.Need(t, "java", "install a JDK, release 17"), args...)).Await("Starting server on")

	var batch struct {
		State, AppID string
		Log          []string
	}
	call := func(method, path, body string) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, fmt.Sprintf("http://127.0.0.1:%d/batches%s", port, path), strings.NewReader(body))
		lab.Must(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		lab.Must(t, err)
		defer response.Body.Close()
		var reply json.RawMessage
		lab.Must(t, json.NewDecoder(response.Body).Decode(&reply))
		if response.StatusCode >= http.StatusMultipleChoices {
			t.Fatalf("%s %s: %s", method, path, reply)
		}
		lab.Must(t, json.Unmarshal(reply, &batch))
	}
	call(http.MethodPost, "", fmt.Sprintf(`{"file": "file://%s/app.jar", "className": "App", "name": "from Livy", "args": ["one"],
		"proxyUser": "livy-user", "queue": "parked", "conf": {"spark.yarn.jars": "local:/opt/spark/jars/*"}}`, c.dir))
	lab.Eventually(t, "Livy to find the application", func() bool {
		call(http.MethodGet, "/0", "")
		return batch.AppID != "" || batch.State != "starting"
	})
	if apps := c.applications(t, "livy-user"); len(apps) != 1 || apps[0] != (application{batch.AppID, "ACCEPTED"}) {
		t.Fatalf("Livy has %+v, and YARN %v", batch, apps)
	}
	call(http.MethodDelete, "/0", "")
	lab.Eventually(t, "Livy's kill", func() bool { return c.applications(t, "livy-user")[0].State == "KILLED" })
}
