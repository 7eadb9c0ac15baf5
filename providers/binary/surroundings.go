package binary

import (
	"os"

	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/providers/binary/internal/supervisor"
	"github.com/simrun/simrun/scenarios"
)

const (
	kubeconfigFile = "kubeconfig"
	keystoneURL    = "http://" + site.OpenStackHost + site.OpenStackAuthPath
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: simrun
clusters: [{name: simrun, cluster: {server: "http://` + site.KubernetesHost + `"}}]
contexts: [{name: simrun, context: {cluster: simrun, user: simrun}}]
users: [{name: simrun, user: {}}]
`

// inDir returns the program's name for one of its files.
func inDir(name string) string { return supervisor.Dir + "/" + name }

// surroundings holds what Kubernetes' client and the cloud's own SDK look for.
func surroundings(cloud string) supervisor.Spec {
	env := []string{
		"KUBECONFIG=" + inDir(kubeconfigFile),
		// On every cloud, no SDK may look for a real metadata service or the user's files.
		"GCE_METADATA_HOST=" + supervisor.Address,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
	switch cloud {
	case scenarios.AWS:
		env = append(env,
			"AWS_REGION="+site.AWSRegion,
			"AWS_ACCESS_KEY_ID="+site.AWSAccessKey,
			"AWS_SECRET_ACCESS_KEY="+site.AWSSecretKey)
	case scenarios.Magnum:
		env = append(env,
			"OS_AUTH_URL="+keystoneURL,
			"OS_REGION_NAME="+site.OpenStackRegion,
			"OS_USERID="+site.OpenStackUserID,
			"OS_PASSWORD="+site.OpenStackPassword,
			"OS_TRUST_ID="+site.OpenStackTrustID)
	}
	return supervisor.Spec{Env: env, Files: map[string][]byte{kubeconfigFile: []byte(kubeconfig)}}
}
