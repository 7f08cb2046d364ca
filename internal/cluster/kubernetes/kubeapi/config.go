package kubeapi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount/"

// credentials finds what stock's client would present: the kubeconfig if there
// is one and else the pod's service account, then the environment over that,
// then Spark's settings. The namespace is empty if none of them names one.
func credentials(host *env.Host, conf *sparkconf.Reader) (config *rest.Config, namespace string, err error) {
	if err := checkVariables(host.Vars); err != nil {
		return nil, "", err
	}
	if files := kubeconfigFiles(host); len(files) > 0 {
		if config, namespace, err = fromKubeconfig(host, files, conf.String("spark.kubernetes.context", "")); err != nil {
			return nil, "", fmt.Errorf("kubeconfig %s: %w", strings.Join(files, ", "), err)
		}
	} else {
		config, namespace = fromServiceAccount(host)
	}
	if token := host.Vars["KUBERNETES_AUTH_TOKEN"]; token != "" {
		useToken(config, token, "")
	}
	if file := host.Vars["KUBERNETES_CERTS_CA_FILE"]; file != "" && config.CAData == nil {
		config.CAFile = host.Abs(file)
	}
	return config, cmp.Or(host.Vars["KUBERNETES_NAMESPACE"], namespace), applySettings(config, host, conf)
}

// checkVariables refuses the ways to configure stock's client that only it knows.
func checkVariables(vars env.Vars) error {
	honoured := []string{"AUTH_TOKEN", "AUTH_SERVICEACCOUNT_TOKEN", "AUTH_TRYKUBECONFIG", "AUTH_TRYSERVICEACCOUNT", "CERTS_CA_FILE"}
	for name, value := range vars {
		option, ok := strings.CutPrefix(name, "KUBERNETES_")
		family, _, _ := strings.Cut(option, "_")
		if ok && value != "" && !slices.Contains(honoured, option) &&
			slices.Contains([]string{"AUTH", "CERTS", "DISABLE", "IMPERSONATE", "KEYSTORE", "TLS", "TRUSTSTORE"}, family) {
			return diag.Refuse("%s is set", name)
		}
	}
	for _, name := range []string{"SPARK_SUBMIT_OPTS", "JAVA_TOOL_OPTIONS"} {
		if strings.Contains(vars[name], "-Dkube") {
			return diag.Refuse("%s configures the Kubernetes client", name)
		}
	}
	return nil
}

func enabled(host *env.Host, variable string) bool {
	return strings.EqualFold(cmp.Or(host.Vars[variable], "true"), "true")
}

func kubeconfigFiles(host *env.Host) []string {
	if !enabled(host, "KUBERNETES_AUTH_TRYKUBECONFIG") {
		return nil
	}
	names := filepath.SplitList(host.Vars["KUBECONFIG"])
	if len(names) == 0 {
		home := host.Vars["HOME"]
		if home == "" {
			_, home = host.Account()
		}
		names = []string{filepath.Join(home, ".kube", "config")}
	}
	if !release.KubeconfigList.In(host.Version) {
		names = names[:1]
	}
	var files []string
	for _, name := range names {
		if info, err := os.Stat(host.Abs(name)); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			files = append(files, host.Abs(name))
		}
	}
	return files
}

func fromKubeconfig(host *env.Host, files []string, name string) (*rest.Config, string, error) {
	kubeconfig, err := (&clientcmd.ClientConfigLoadingRules{Precedence: files}).Load()
	if err != nil {
		return nil, "", err
	}
	if name = cmp.Or(name, kubeconfig.CurrentContext); name == "" {
		return &rest.Config{}, "", nil
	}
	context, ok := kubeconfig.Contexts[name]
	if !ok {
		return nil, "", fmt.Errorf("there is no context %q", name)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, "", err
	}
	if config.AuthProvider != nil {
		return nil, "", diag.Refuse("the kubeconfig uses the auth-provider %s", config.AuthProvider.Name)
	}
	if config.ExecProvider != nil {
		config.ExecProvider = pluginOn(host, *config.ExecProvider)
	}
	return config, context.Namespace, nil
}

// pluginOn makes a credential plugin see the host's PATH and variables, which
// spark-env.sh may have changed, and not just those of this process.
func pluginOn(host *env.Host, plugin clientcmdapi.ExecConfig) *clientcmdapi.ExecConfig {
	var vars []clientcmdapi.ExecEnvVar
	for _, entry := range host.Vars.List() {
		name, value, _ := strings.Cut(entry, "=")
		vars = append(vars, clientcmdapi.ExecEnvVar{Name: name, Value: value})
	}
	plugin.Env = append(vars, plugin.Env...)
	for _, dir := range filepath.SplitList(host.Vars["PATH"]) {
		path := host.Abs(filepath.Join(dir, plugin.Command))
		if info, err := os.Stat(path); err == nil && !strings.Contains(plugin.Command, "/") && !info.IsDir() && info.Mode()&0o111 != 0 {
			plugin.Command = path
		}
	}
	return &plugin
}

func fromServiceAccount(host *env.Host) (config *rest.Config, namespace string) {
	config = &rest.Config{}
	if !enabled(host, "KUBERNETES_AUTH_TRYSERVICEACCOUNT") {
		return config, ""
	}
	// As a file, which is read again after the kubelet has replaced it.
	token := host.Abs(cmp.Or(host.Vars["KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN"], serviceAccountDir+"token"))
	if _, err := os.Stat(token); err != nil {
		return config, ""
	}
	config.BearerTokenFile = token
	dir := filepath.Dir(token)
	if _, err := os.Stat(dir + "/ca.crt"); err == nil {
		config.CAFile = dir + "/ca.crt"
	}
	content, _ := os.ReadFile(dir + "/namespace") // Without it there is no default.
	return config, strings.TrimSpace(string(content))
}

func applySettings(config *rest.Config, host *env.Host, conf *sparkconf.Reader) error {
	const prefix = "spark.kubernetes.authenticate.submission."
	settings := conf.Prefixed(prefix)
	token, hasToken := settings["oauthToken"]
	switch file, hasFile := settings["oauthTokenFile"]; {
	case hasToken && hasFile:
		return errors.New("requirement failed: Cannot specify OAuth token through both a file " + prefix + "oauthTokenFile and a value " + prefix + "oauthToken.")
	case hasToken:
		useToken(config, token, "")
	case hasFile:
		useToken(config, "", host.Abs(file))
	}
	if file, ok := settings["caCertFile"]; ok {
		config.CAFile, config.CAData = host.Abs(file), nil
	}
	if file, ok := settings["clientCertFile"]; ok {
		config.CertFile, config.CertData = host.Abs(file), nil
	}
	if file, ok := settings["clientKeyFile"]; ok {
		config.KeyFile, config.KeyData = host.Abs(file), nil
	}
	// As in stock, this alone decides: a kubeconfig cannot turn verification off.
	if config.Insecure = conf.Bool("spark.kubernetes.trust.certificates", false); config.Insecure {
		config.CAFile, config.CAData = "", nil
	}
	return nil
}

func useToken(config *rest.Config, token, file string) {
	config.BearerToken, config.BearerTokenFile = token, file
	config.Username, config.Password = "", ""
}
