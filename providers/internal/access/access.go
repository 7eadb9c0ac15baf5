// Package access holds the files and variables that lead stock clients to the simulation.
package access

import (
	"cmp"
	"os"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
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

// Configure returns what a provider needs for a scenario's groups, beyond the Environment. Its error is an
// *autoscaler.Skip, so that an exploration passes over the clusters that a provider cannot have.
func Configure(sc *scenarios.Scenario) (catalog.Setup, error) {
	provider := registry.Profile(sc.Cloud).Provider
	if provider.Configure == nil {
		return catalog.Setup{Config: provider.Config}, nil
	}
	setup, err := provider.Configure(sc.AllGroups())
	if err != nil {
		return setup, &autoscaler.Skip{Reason: sc.Cloud + " cannot have these groups: " + err.Error()}
	}
	setup.Config = cmp.Or(setup.Config, provider.Config)
	return setup, nil
}

// Setenv gives this process the Environment of an in-process autoscaler, and more.
func Setenv(cloud, kubeconfigPath string, more ...string) {
	for _, entry := range append(Environment(cloud, kubeconfigPath, wellknown.MetadataHost), more...) {
		name, value, _ := strings.Cut(entry, "=")
		os.Setenv(name, value)
	}
}
