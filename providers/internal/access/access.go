// Package access holds the files and variables that lead stock clients to the simulation.
package access

import (
	"os"
	"strings"

	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/scenarios"
)

const keystoneURL = "http://" + site.OpenStackHost + site.OpenStackAuthPath

// Kubeconfig leads to the Kubernetes API.
const Kubeconfig = `apiVersion: v1
kind: Config
current-context: simrun
clusters: [{name: simrun, cluster: {server: "http://` + site.KubernetesHost + `"}}]
contexts: [{name: simrun, context: {cluster: simrun, user: simrun}}]
users: [{name: simrun, user: {}}]
`

// MagnumConfig is cluster-autoscaler's --cloud-config on Magnum.
const MagnumConfig = `[Global]
auth-url = ` + keystoneURL + `
region = ` + site.OpenStackRegion + `
user-id = ` + site.OpenStackUserID + `
password = ` + site.OpenStackPassword + `
trust-id = ` + site.OpenStackTrustID + `
`

// Environment returns, as NAME=VALUE, what Kubernetes' client and the cloud's own SDK look for.
func Environment(cloud, kubeconfigPath, metadataHost string) []string {
	env := []string{
		"KUBECONFIG=" + kubeconfigPath,
		// On every cloud, no SDK may look for a real metadata service or the user's files.
		"GCE_METADATA_HOST=" + metadataHost,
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
	return env
}

// Setenv gives this process the Environment of an in-process autoscaler.
func Setenv(cloud, kubeconfigPath string) {
	for _, entry := range Environment(cloud, kubeconfigPath, site.GCEMetadataHost) {
		name, value, _ := strings.Cut(entry, "=")
		os.Setenv(name, value)
	}
}
