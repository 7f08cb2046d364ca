package launch

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

var writeGoldens = flag.Bool("write-goldens", false, "write stock's plans into testdata/scripts/plan_*.txtar")

// TestGoldens replays the plan scripts, which run without Spark, against stock.
func TestGoldens(t *testing.T) {
	scripts, _ := filepath.Glob(lab.Root() + "/testdata/scripts/plan_*.txtar")
	if len(scripts) == 0 {
		t.Fatal("no plan scripts")
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			archive := txtar.Parse([]byte(lab.ReadFile(t, script)))
			for name, plan := range stockPlans(t, archive) {
				i := slices.IndexFunc(archive.Files, func(file txtar.File) bool { return file.Name == name })
				if *writeGoldens {
					archive.Files[i].Data = []byte(plan)
					lab.WriteFile(t, script, string(txtar.Format(archive)))
				}
				if diff := cmp.Diff(plan, string(archive.Files[i].Data)); diff != "" {
					t.Errorf("%s (-stock +golden); run make goldens:\n%s", name, diff)
				}
			}
		})
	}
}

// stockPlans returns, for each "plan FILE" of a script, what stock makes of the
// command before it.
func stockPlans(t *testing.T, archive *txtar.Archive) map[string]string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		lab.WriteFile(t, filepath.Join(dir, file.Name), string(file.Data))
	}
	version, vars := "4.1.4", env.Vars{"SPARK_CONF_DIR": dir + "/spark/conf", "SPARK_SCALA_VERSION": "2.13", "JAVA_HOME": dir + "/jdk"}
	var argv, names []string
	var questions []question
	for line := range strings.Lines(string(archive.Comment)) {
		switch command, rest, _ := strings.Cut(strings.TrimSpace(line), " "); command {
		case "spark":
			version = rest
		case "env":
			maps.Copy(vars, env.ParseVars(strings.Fields(rest)))
		case "exec":
			_, argv = parseCase(t, strings.TrimPrefix(rest, "spark-submit "))
			argv = slices.DeleteFunc(argv, func(word string) bool { return word == "--dry-run" })
		case "plan":
			vars["SPARK_HOME"] = lab.Spark(t, version)
			names, questions = append(names, rest), append(questions, question{Kind: "launch", Argv: argv, Env: maps.Clone(vars)})
		}
	}
	plans := map[string]string{}
	for i, plan := range ask(t, version, dir, questions) {
		if plan.Error != nil {
			t.Fatalf("%s: %s", names[i], *plan.Error)
		}
		delete(plan.Conf, "spark.app.submitTime")
		lines := slices.Concat([]string{"Main class:", plan.MainClass, "Arguments:"}, plan.Args, []string{"Spark config:"})
		for _, key := range slices.Sorted(maps.Keys(plan.Conf)) {
			lines = append(lines, fmt.Sprintf("(%s,%s)", key, plan.Conf[key]))
		}
		lines = slices.Concat(lines, []string{"Classpath elements:"}, plan.Classpath)
		plans[names[i]] = strings.ReplaceAll(strings.Join(lines, "\n")+"\n", dir, "$WORK")
	}
	return plans
}
