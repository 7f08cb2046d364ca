package kubernetes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/manifest"
	"github.com/firesteel-spark/firesteel/internal/spark/redact"
)

func TestMaskingChangesOnlyACopy(t *testing.T) {
	type fields = map[string]any
	container := fields{"command": []any{"login", "--password"}, "args": []any{"hunter1"}, "env": []any{fields{"name": "TOKEN", "value": "hunter2"}}}
	prepared := &transaction{client: &client{Target: cluster.Target{Redactor: redact.New(nil)}}, Submission: &manifest.Submission{
		Pod: manifest.Object{Kind: manifest.Pod, Fields: fields{"spec": fields{"containers": []any{container}}}},
		Dependents: []manifest.Object{
			{Kind: manifest.Secret, Fields: fields{"data": fields{"key": "hunter3"}}},
			{Kind: manifest.ConfigMap, Fields: fields{"data": fields{manifest.PropertiesFile: "db.password=hunter4"}}},
		},
	}}
	masked := fmt.Sprint(prepared.Render(true))
	if plain := fmt.Sprint(prepared.Render(false)); strings.Contains(masked, "hunter") || strings.Count(plain, "hunter") != 4 {
		t.Errorf("masked: %s\nthen plain: %s", masked, plain)
	}
}
