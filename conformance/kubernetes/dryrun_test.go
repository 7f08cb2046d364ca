package kubernetes

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// dryRun keeps secrets, and sends nothing.
func (s *site) dryRun(t *testing.T) {
	j := s.newJob(t, lab.Newest()).withEveryKind().set("spark.db.password=hunter2", "~driverEnv.API_TOKEN=hunter2",
		"~driver.annotation.link=https://me:hunter2@example.com/", "~authenticate.driver.oauthToken=hunter2", "~driverEnv.SHOWN=visible",
		"~driver.podTemplateFile=secrets.yaml", "~container.image=spark:${env:DB_PASSWORD}")
	j.vars["DB_PASSWORD"] = "hunter6"
	j.app = append(j.app, "--password", "hunter2")
	lab.WriteFile(t, filepath.Join(j.vars["SPARK_CONF_DIR"], "hive-site.xml"),
		"<configuration><property><name>db.password</name>\n<value>hunter2</value></property></configuration>")
	j.through(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { t.Errorf("a dry run sent %s", callOf(r)) })
	for _, flags := range [][]string{{"--dry-run"}, {"--dry-run", "--json"}} {
		result := j.submit(flags...)
		expect(t, result, 0)
		output := result.Stdout + result.Stderr
		if strings.Contains(output, "hunter") || strings.Contains(output, "aHVudGVy") || !strings.Contains(output, "/home/visible") {
			t.Error(output)
		}
	}
	j.expectNothing()
}

// manifestsApply gives --manifests to kubectl, and compares the result with a submission's.
func (s *site) manifestsApply(t *testing.T) {
	kubectl := filepath.Join(lab.Conda(t, "kubectl-1.34.3", "--no-deps", "kubernetes-client=1.34.3"), "kubectl")
	applied, submitted := s.newJob(t, lab.Newest()), s.newJob(t, lab.Newest())
	for _, j := range []*job{applied, submitted} {
		j.withClaim("scratch", "OnDemand").set("~authenticate.driver.oauthToken=driver-token", "~driver.podTemplateFile=loose.yaml",
			"spark.db.password=hunter2", "~driverEnv.ANSWER=yes", "~driverEnv.NUMBER=012", "~driverEnv.TEXT= two\n lines ")
		if lab.Newest() >= "4.2" {
			j.withVolcano().set("~scheduler.volcano.podGroupTemplateFile=podgroup.yaml")
		}
	}
	expect(t, submitted.submit(), 0)
	manifests := applied.submit("--dry-run", "--manifests")
	expect(t, manifests, 0)
	s.ConfigureAs(t, applied.vars, lab.AdminToken)
	cmd := lab.Command(applied.vars, kubectl, "apply", "--validate=strict", "-f", "-")
	cmd.Stdin = strings.NewReader(manifests.Stdout)
	expect(t, lab.Run(t, cmd), 0)

	want, got := submitted.snapshot(), applied.snapshot()
	for name := range got {
		metadata, theirs := at(got, name, "metadata"), at(want, name, "metadata")
		delete(theirs, "ownerReferences")
		if delete(at(metadata, "annotations"), "kubectl.kubernetes.io/last-applied-configuration"); len(at(metadata, "annotations")) == 0 {
			delete(metadata, "annotations")
		}
	}
	same(t, want, got)
}

func (s *site) doctor(t *testing.T) {
	j := s.newJob(t, lab.Newest()).set("~authenticate.driver.serviceAccountName=driver")
	finds := func(level, text string) {
		t.Helper()
		result := j.operate("--doctor")
		if _, line, _ := strings.Cut(result.Stdout, "\n"+fmt.Sprintf("%-6sMaster", level)); !strings.Contains(line, text) {
			t.Errorf("no %s with %q in:\n%s%s", level, text, result.Stdout, result.Stderr)
		}
	}
	finds("ok", "the service account driver, which was not checked")
	s.ConfigureAs(t, j.vars, lab.AdminToken)
	finds("FAIL", "has no service account driver")
	s.Do(t, http.MethodPost, "/api/v1/namespaces/"+j.namespace+"/serviceaccounts", `{"metadata":{"name":"driver"}}`, nil)
	finds("warn", "may not create pods, get pods")
	s.Grant(t, j.namespace, "system:serviceaccount:"+j.namespace+":driver", lab.Rule{APIGroups: []string{""}, Resources: []string{"pods", "configmaps"}, Verbs: []string{"*"}})
	finds("ok", "the service account driver may run executors")
	j.set("~namespace=absent")
	finds("FAIL", "has no namespace absent")
	j.set("~namespace="+j.namespace, submission+"oauthToken="+lab.UserToken)
	finds("FAIL", "you may not create pods, create configmaps, create services")
	j.asUser([]string{"create", "get"}, []string{"create"})
	finds("warn", "you may not watch pods, delete pods, get pods/log")
	j.expectNothing()
}

func (s *site) needsJVM(t *testing.T) {
	for line, reason := range map[string]string{
		"~driver.pod.featureSteps=com.example.Step":        "spark.kubernetes.driver.pod.featureSteps",
		"~driver.podTemplateFile=http://127.0.0.1:1/a.yml": "http",
		"~file.upload.path=oss://bucket/up\napp job.py":    "oss",
		"KUBERNETES_IMPERSONATE_USERNAME=other":            "KUBERNETES_IMPERSONATE_USERNAME",
	} {
		j := s.newJob(t, lab.Newest())
		j.apply(line)
		expect(t, j.submit("--route", "native"), 1, reason)
		j.expectNothing()
	}
	// An upload path matters only if there is something to upload.
	expect(t, s.newJob(t, lab.Newest()).set("~file.upload.path=oss://bucket/up").submit("--route", "native"), 0)
}
