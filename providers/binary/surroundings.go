package binary

import (
	"github.com/simrun/simrun/providers/binary/internal/supervisor"
	"github.com/simrun/simrun/providers/internal/access"
)

const kubeconfigFile = "kubeconfig"

// inDir returns the program's name for one of its files.
func inDir(name string) string { return supervisor.Dir + "/" + name }

// surroundings holds what Kubernetes' client and the cloud's own SDK look for.
func surroundings(cloud string) supervisor.Spec {
	return supervisor.Spec{
		Env:   access.Environment(cloud, inDir(kubeconfigFile), supervisor.Address),
		Files: map[string][]byte{kubeconfigFile: []byte(access.Kubeconfig)},
	}
}
