package callers

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// fakeRuntimes leaves PATH with just a java and a python3 that claim the given releases.
func (h *smallHome) fakeRuntimes(t *testing.T, java, python string) {
	bin := t.TempDir()
	script(t, bin+"/java", `echo 'Picked up JAVA_TOOL_OPTIONS: -Xss2m' >&2; echo 'openjdk version "`+java+`" 2025-01-21' >&2`)
	fakePython(t, bin+"/python3", python)
	h.vars["PATH"] = bin
	delete(h.vars, "JAVA_HOME")
}

func fakePython(t *testing.T, path, answer string) string {
	return script(t, path, "echo; echo python-is "+answer)
}

func TestDoctor(t *testing.T) {
	for name, c := range map[string]struct {
		spark, java, python string
		change              func(t *testing.T, h *smallHome)
		exit                int
		want                string
	}{
		"Java 8 with Spark 3.5":  {"3.5.5", "1.8.0_402", "3 8 none", nil, 0, "ok    Java     1.8.0_402"},
		"Java too old":           {"4.1.0", "11.0.2", "3 12 none", nil, 1, "hint: set JAVA_HOME to Java 17 or 21"},
		"Java too new":           {"4.1.0", "25", "3 12 none", nil, 1, "FAIL  Java     25"},
		"Java in between":        {"4.1.0", "19-ea", "3 12 none", nil, 0, "warn  Java     19-ea"},
		"Python too old":         {"4.1.0", "17.0.9", "3 9 none", nil, 0, "Python 3.10 or later"},
		"another pyspark":        {"4.1.0", "17.0.9", "3 12 3.5.5", nil, 0, "has pyspark 3.5.5, but Spark is 4.1.0"},
		"a vendor's build":       {"3.5.1-amzn-0", "17.0.9", "3 12 none", nil, 0, "warn  Spark    3.5.1-amzn-0"},
		"JAVA_HOME leads astray": {"4.1.0", "17.0.9", "3 12 none", func(_ *testing.T, h *smallHome) { h.vars["JAVA_HOME"] = "/no/jdk" }, 1, `JAVA_HOME is "/no/jdk"`},
		"two Pythons": {"4.1.0", "17.0.9", "3 12 none", func(t *testing.T, h *smallHome) {
			h.vars["PYSPARK_DRIVER_PYTHON"] = fakePython(t, h.dir+"/python", "3 11 none")
		}, 0, "for the driver, but 3.12"},
		"two Sparks": {"4.1.0", "17.0.9", "3 12 none", func(t *testing.T, h *smallHome) {
			lab.WriteFile(t, h.dir+"/jars/spark-core_2.13-4.2.0.jar", "")
		}, 1, "mixes releases"},
		"no Spark": {"4.1.0", "17.0.9", "3 12 none", func(_ *testing.T, h *smallHome) { delete(h.vars, "SPARK_HOME") }, 1, "FAIL  Spark    Could not find"},
		"submit only": {"4.1.0", "17.0.9", "3 12 none", func(t *testing.T, h *smallHome) {
			delete(h.vars, "SPARK_HOME")
			h.vars["PATH"] = t.TempDir()
			lab.WriteFile(t, h.vars["SPARK_CONF_DIR"]+"/spark-defaults.conf", "spark.firesteel.sparkVersion 4.0.1")
		}, 0, "the cluster runs 4.0.1"},
		"conf dir": {"4.1.0", "17.0.9", "3 12 none", func(t *testing.T, h *smallHome) {
			lab.WriteFile(t, h.vars["SPARK_CONF_DIR"]+"/spark-env.sh", "")
			lab.WriteFile(t, h.vars["SPARK_CONF_DIR"]+"/spark-defaults.conf", "")
		}, 0, "reads spark-defaults.conf, spark-env.sh"},
		"no conf dir": {"4.1.0", "17.0.9", "3 12 none", func(_ *testing.T, h *smallHome) { h.vars["SPARK_CONF_DIR"] += "/typo" }, 0, "warn  Conf"},
		"another Spark on PATH": {"4.1.0", "17.0.9", "3 12 none", func(t *testing.T, h *smallHome) {
			script(t, h.vars["PATH"]+"/spark-submit", "")
		}, 0, "warn  PATH"},
		"the script overwritten": {"4.1.0", "17.0.9", "3 12 none", func(t *testing.T, h *smallHome) {
			lab.Must(t, os.Remove(h.dir+"/bin/spark-submit"))
			lab.Must(t, os.Symlink(filepath.Join(lab.Bin(t), "spark-submit"), h.dir+"/bin/spark-submit"))
		}, 1, "runs that file with bash"},
		"master down": {"4.1.0", "17.0.9", "3 12 none", func(_ *testing.T, h *smallHome) { h.vars["MASTER"] = "spark://127.0.0.1:1" }, 1, "connection refused"},
		"no master":   {"4.1.0", "17.0.9", "3 12 none", func(_ *testing.T, h *smallHome) { h.vars["MASTER"] = "yran" }, 1, "yran ($MASTER) is not a master"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newSmallHome(t, c.spark)
			h.fakeRuntimes(t, c.java, c.python)
			if c.change != nil {
				c.change(t, h)
			}
			lab.Expect(t, submit(t, h.vars, "--doctor"), c.exit, c.want)
		})
	}
}

func TestDoctorGivesUpOnSilentMaster(t *testing.T) {
	if testing.Short() {
		t.Skip("-short: waits for the deadline")
	}
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	lab.Must(t, err)
	defer silent.Close()
	h := newSmallHome(t, "4.1.0")
	h.fakeRuntimes(t, "17.0.9", "3 12 none")
	lab.Expect(t, submit(t, h.vars, "--doctor", "--master", "spark://"+silent.Addr().String(), "--conf", "spark.rpc.askTimeout=1h"), 1, "does not answer within 10s")
}

// expectAnswer asks again if a master on a busy machine misses the doctor's deadline.
func expectAnswer(t *testing.T, vars env.Vars, master string) {
	t.Helper()
	var result lab.Result
	lab.Eventually(t, "an answer from "+master, func() bool {
		result = submit(t, vars, "--doctor", "--master", master)
		return !strings.Contains(result.Stdout, "does not answer within")
	})
	lab.Expect(t, result, 0, "ok    Master   "+master+" (--master) answers")
}
