// Package access holds the files and variables that lead stock clients to the simulation.
package access

import (
	"os"
	"strings"

	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/wellknown"
)

// Kubeconfig leads to the Kubernetes API.
const Kubeconfig = `apiVersion: v1
kind: Config
current-context: simrun
clusters: [{name: simrun, cluster: {server: "http://` + wellknown.KubernetesHost + `"}}]
contexts: [{name: simrun, context: {cluster: simrun, user: simrun}}]
users: [{name: simrun, user: {}}]
`

// Environment returns, as NAME=VALUE, what Kubernetes' client and the cloud's own SDK look for.
func Environment(cloud, kubeconfigPath, metadataHost string) []string {
	env := []string{"KUBECONFIG=" + kubeconfigPath}
	for _, c := range registry.Catalog().Clouds {
		if c.Access.Guards != nil {
			env = append(env, c.Access.Guards(metadataHost)...)
		}
	}
	return append(env, registry.Profile(cloud).Access.Credentials...)
}

// Setenv gives this process the Environment of an in-process autoscaler.
func Setenv(cloud, kubeconfigPath string) {
	for _, entry := range Environment(cloud, kubeconfigPath, wellknown.MetadataHost) {
		name, value, _ := strings.Cut(entry, "=")
		os.Setenv(name, value)
	}
}
