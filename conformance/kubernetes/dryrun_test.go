package kubernetes

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// dryRun prints manifests that the server accepts, keeps secrets, and sends nothing.
func (s *site) dryRun(t *testing.T) {
	j := s.newJob(t, lab.Newest()).withEveryKind().set("spark.db.password=hunter2", "~driverEnv.API_TOKEN=hunter2",
		"~driver.annotation.link=https://me:hunter2@example.com/", "~authenticate.driver.oauthToken=hunter2", "~driverEnv.SHOWN=visible")
	j.app = append(j.app, "--password", "hunter2")
	lab.WriteFile(t, filepath.Join(j.vars["SPARK_CONF_DIR"], "hive-site.xml"),
		"<configuration><property><name>db.password</name>\n<value>hunter2</value></property></configuration>")
	j.through(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { t.Errorf("a dry run sent %s", callOf(r)) })
	result := j.submit("--dry-run")
	expect(t, result, 0)
	j.expectNothing()

	_, manifests, _ := strings.Cut(result.Stdout, "Manifests:\n---\n")
	if strings.Contains(result.Stdout+result.Stderr, "hunter2") || strings.Contains(manifests, "aHVudGVy") || !strings.Contains(manifests, "value: visible") {
		t.Error(result.Stdout)
	}
	var kinds []string
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var o object
		if err := yaml.Unmarshal([]byte(document), &o); err != nil {
			t.Fatal(err)
		}
		kind := o["kind"].(string)
		if kind != "NetworkPolicy" {
			kinds = append(kinds, kind)
		}
		if o["apiVersion"] == "v1" && kind != "Secret" {
			s.Do(t, http.MethodPost, "/api/v1/namespaces/"+j.namespace+"/"+strings.ToLower(kind)+"s?fieldValidation=Strict", o, nil)
		}
	}
	same(t, []string{"Secret", "Service", "PersistentVolumeClaim", "ConfigMap", "Pod"}, kinds)
}

func (s *site) needsJVM(t *testing.T) {
	for line, reason := range map[string]string{
		"~driver.pod.featureSteps=com.example.Step":        "spark.kubernetes.driver.pod.featureSteps",
		"~driver.podTemplateFile=http://127.0.0.1:1/a.yml": "spark.kubernetes.driver.podTemplateFile",
		"~driver.newInNextPatch=1":                         "spark.kubernetes.driver.newInNextPatch",
		"~file.upload.path=gs://bucket/up\napp job.py":     "gs",
		"KUBERNETES_IMPERSONATE_USERNAME=other":            "KUBERNETES_IMPERSONATE_USERNAME",
	} {
		j := s.newJob(t, lab.Newest())
		j.apply(line)
		expect(t, j.submit("--route", "native"), 1, reason)
		j.expectNothing()
	}
	// An upload path matters only if there is something to upload.
	expect(t, s.newJob(t, lab.Newest()).set("~file.upload.path=gs://bucket/up").submit("--route", "native"), 0)
}
