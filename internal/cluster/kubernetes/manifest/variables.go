package manifest

import (
	"cmp"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubetypes"
	"github.com/firesteel-spark/firesteel/internal/release"
)

func (b *builder) variables() {
	b.setenv("SPARK_USER", b.sparkUser())
	b.setenv("SPARK_APPLICATION_ID", b.AppID)
	custom := b.conf.Prefixed("spark.kubernetes.driverEnv.")
	for _, name := range inOrderOfUse(custom) {
		b.setenv(name, custom[name])
	}
	address := kubetypes.EnvVar{Name: BindAddressVar}
	address.ValueFrom.FieldRef.APIVersion, address.ValueFrom.FieldRef.FieldPath = "v1", "status.podIP"
	b.container.Env = append(b.container.Env, address)
}

func (b *builder) sparkUser() string {
	if b.Plan.ProxyUser != "" && b.has(release.PodProxyUserFirst) {
		return b.Plan.ProxyUser
	}
	if user, ok := b.Host.Vars["SPARK_USER"]; ok {
		return user
	}
	return cmp.Or(b.Plan.ProxyUser, b.User)
}

// inOrderOfUse sorts variables by name, except that each follows those it
// refers to. Kubernetes expands $(NAME) only from earlier variables, and in
// stock's order, which is that of a hash table, a job may rely on that by luck.
func inOrderOfUse(variables map[string]string) []string {
	var names []string
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		value, ok := variables[name]
		if !ok || seen[name] {
			return
		}
		seen[name] = true
		for _, rest := range strings.Split(value, "$(")[1:] {
			if used, _, closed := strings.Cut(rest, ")"); closed {
				visit(used)
			}
		}
		names = append(names, name)
	}
	for _, name := range sortedKeys(variables) {
		visit(name)
	}
	return names
}
