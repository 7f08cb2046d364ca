package manifest

import (
	"fmt"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubetypes"
)

// credentials sets what the driver presents to the API server: a Secret made
// from the submitter's files if there are any, and else a service account.
func (b *builder) credentials() error {
	const (
		prefix = "spark.kubernetes.authenticate.driver."
		dir    = "/mnt/secrets/spark-kubernetes-credentials"
	)
	data := map[string][]byte{}
	hold := func(key, mountedSetting string, content []byte) {
		data[key] = content
		if _, ok := b.raw(prefix + "mounted." + mountedSetting); !ok {
			b.properties[prefix+"mounted."+mountedSetting] = dir + "/" + key
		}
	}
	if token, ok := b.raw(prefix + "oauthToken"); ok {
		hold("oauth-token", "oauthTokenFile", []byte(token))
	}
	for setting, key := range map[string]string{"caCertFile": "ca-cert", "clientKeyFile": "client-key", "clientCertFile": "client-cert"} {
		if path, ok := b.raw(prefix + setting); ok {
			content, err := b.readFile(path)
			if err != nil {
				return fmt.Errorf("%s%s: %w", prefix, setting, err)
			}
			hold(key, setting, content)
		}
	}
	for key := range b.Plan.Conf {
		if strings.HasSuffix(key, "oauthToken") {
			b.properties[key] = "<present_but_redacted>"
		}
	}
	account := b.conf.String(prefix+"serviceAccountName", "")
	if len(data) == 0 {
		b.pod.Spec.ServiceAccountName, b.pod.Spec.DeprecatedServiceAccount = account, account
		return nil
	}
	if account != "" {
		b.Log.Warn("DriverKubernetesCredentialsFeatureStep", "Not applying %sserviceAccountName=%s to the driver pod, which has credentials of its own.", prefix, account)
	}
	name := b.prefix + "-kubernetes-credentials"
	b.addSecret(name, data)
	b.mount(kubetypes.VolumeMount{Name: "kubernetes-credentials", MountPath: dir}, secretVolume(name))
	return nil
}
