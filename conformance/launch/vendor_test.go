package launch

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// vendorHome makes a Spark home as EMR's is: the core jar has another name, and
// spark-class sources one more file. This is no vendor's real build.
func vendorHome(t *testing.T, version, build string) string {
	t.Helper()
	home := lab.CopySpark(t, version)
	jars, _ := filepath.Glob(lab.Spark(t, version) + "/jars/*")
	err := errors.Join(os.Remove(home+"/jars"), os.Mkdir(home+"/jars", 0o755))
	for _, jar := range jars {
		name := filepath.Base(jar)
		if strings.HasPrefix(name, "spark-core_") {
			name = strings.Replace(name, version, build, 1)
		}
		err = errors.Join(err, os.Symlink(jar, home+"/jars/"+name))
	}
	if err != nil {
		t.Fatal(err)
	}
	const loadEnv = "/bin/load-spark-env.sh\n"
	lab.WriteFile(t, home+"/bin/spark-class", strings.Replace(lab.ReadFile(t, home+"/bin/spark-class"),
		loadEnv, loadEnv+`. "${SPARK_HOME}"/bin/load-emr-env.sh 2>/dev/null`+"\n", 1))
	lab.WriteFile(t, home+"/bin/load-emr-env.sh",
		"label=emr-7\nexport SPARK_SUBMIT_OPTS=\"$SPARK_SUBMIT_OPTS -DEMR_RELEASE_LABEL=$label\" SPARK_DRIVER_MEMORY=3g\nno-such-command\numask 027\n")
	return home
}

// TestVendorBuild compares the process that a vendor's scripts become with the one
// that they become after --install: through the kept script, and with a profile.
func TestVendorBuild(t *testing.T) {
	version := lab.Newest()
	for _, build := range []string{version + "-amzn-1", version + ".7.3.1.500-182", version} {
		t.Run(build, func(t *testing.T) {
			f := fixture{dir: t.TempDir(), home: vendorHome(t, version, build)}
			if err := os.Chmod(lab.WriteFile(t, f.dir+"/jdk/bin/java", recorder), 0o755); err != nil {
				t.Fatal(err)
			}
			vars := lab.Vars(t, f.home)
			maps.Copy(vars, env.Vars{"JAVA_HOME": f.dir + "/jdk", "REAL_JAVA": lab.Need(t, "java", "install a JDK")})
			lab.WriteFile(t, vars["SPARK_CONF_DIR"]+"/spark-env.sh", "SPARK_SUBMIT_OPTS=\"$SPARK_SUBMIT_OPTS -Dsite=1\"\n")
			both := func(bin string) []recording {
				return []recording{
					record(t, f, vars, bin+"/spark-submit", []string{"job.py"}),
					record(t, f, vars, bin+"/spark-class", []string{"org.apache.hive.beeline.BeeLine"}),
				}
			}
			want := both(f.home + "/bin")
			check := func(what, bin string) {
				got := both(bin)
				// With a key of ours in the defaults, the JVM reads a copy of them.
				if i := slices.Index(got[0].Facts, "--properties-file"); i >= 0 {
					got[0].Facts = slices.Delete(got[0].Facts, i, i+2)
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s (-vendor +ours):\n%s", what, diff)
				}
			}
			check("first on PATH", lab.Bin(t))
			lab.Expect(t, lab.Run(t, lab.Command(vars, lab.Bin(t)+"/spark-submit", "--install")), 0, "Installed")
			check("installed", f.home+"/bin")

			// Spark's launcher can no longer start, so only the profile can make the command.
			lab.WriteFile(t, vars["SPARK_CONF_DIR"]+"/spark-defaults.conf", "spark.firesteel.profile "+version)
			vars["REAL_JAVA"] = "false"
			for _, r := range want {
				r.Vars["REAL_JAVA"] = "false"
			}
			check("with a profile", f.home+"/bin")
		})
	}
}
