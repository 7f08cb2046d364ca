package lab

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"
)

// A Rule is one rule of an RBAC role.
type Rule struct {
	APIGroups []string `json:"apiGroups" yaml:"apiGroups"`
	Resources []string `json:"resources"`
	Verbs     []string `json:"verbs"`
}

// stockRights are what stock needs to submit, wait, list and kill, and the one right that --logs adds.
var stockRights = []Rule{
	{[]string{""}, []string{"pods"}, []string{"create", "get", "list", "watch", "delete"}},
	{[]string{""}, []string{"configmaps", "secrets", "services", "persistentvolumeclaims"}, []string{"create", "patch"}},
	{[]string{"networking.k8s.io"}, []string{"networkpolicies"}, []string{"create", "patch"}},
	{[]string{"scheduling.volcano.sh"}, []string{"podgroups"}, []string{"create", "patch", "delete"}},
	{[]string{""}, []string{"pods/log"}, []string{"get"}},
}

// Grant gives a user rights in a namespace, or in all if that is empty, and
// waits until the last of them has taken effect.
func (k *Kubernetes) Grant(t testing.TB, namespace, user string, rules ...Rule) {
	t.Helper()
	path, kind, name := "/apis/rbac.authorization.k8s.io/v1/clusterrole", "ClusterRole", uuid.NewString()
	if namespace != "" {
		path, kind = "/apis/rbac.authorization.k8s.io/v1/namespaces/"+namespace+"/role", "Role"
	}
	k.Do(t, http.MethodPost, path+"s", map[string]any{"metadata": map[string]string{"name": name}, "rules": rules}, nil)
	k.Do(t, http.MethodPost, path+"bindings", fmt.Sprintf(
		`{"metadata":{"name":%q},"roleRef":{"kind":%q,"name":%[1]q},"subjects":[{"kind":"User","name":%[3]q}]}`, name, kind, user), nil)
	last := rules[len(rules)-1]
	resource, subresource, _ := strings.Cut(last.Resources[0], "/")
	Eventually(t, "the role to take effect", func() bool {
		var review struct{ Status struct{ Allowed bool } }
		k.Do(t, http.MethodPost, "/apis/authorization.k8s.io/v1/subjectaccessreviews", fmt.Sprintf(
			`{"spec":{"user":%q,"resourceAttributes":{"namespace":%q,"group":%q,"resource":%q,"subresource":%q,"verb":%q}}}`,
			user, namespace, last.APIGroups[0], resource, subresource, last.Verbs[0]), &review)
		return review.Status.Allowed
	})
}

// Define creates a CustomResourceDefinition, and waits until its objects are served.
func (k *Kubernetes) Define(t testing.TB, definition any) {
	t.Helper()
	var stored struct {
		Spec struct {
			Group    string
			Names    struct{ Plural string }
			Versions []struct{ Name string }
		}
	}
	k.Do(t, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition, &stored)
	Eventually(t, stored.Spec.Names.Plural, func() bool {
		status, _, _ := k.try(AdminToken, http.MethodGet, "/apis/"+stored.Spec.Group+"/"+stored.Spec.Versions[0].Name+"/"+stored.Spec.Names.Plural, nil)
		return status == http.StatusOK
	})
}
