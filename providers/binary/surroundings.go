package binary

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/binary/internal/supervisor"
	"github.com/simrun/simrun/providers/internal/access"
	"github.com/simrun/simrun/scenarios"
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

// accountDir is where a pod finds who it is.
const accountDir = "/var/run/secrets/kubernetes.io/serviceaccount/"

// inPod adds to the surroundings what a program looks for that takes no kubeconfig.
func inPod(sc *scenarios.Scenario) supervisor.Spec {
	spec := surroundings(sc.Cloud)
	namespace, _, _ := strings.Cut(cmp.Or(sc.Autoscaler.ServiceAccount, metav1.NamespaceSystem), "/")
	spec.Env = append(spec.Env, "KUBERNETES_SERVICE_HOST="+wellknown.KubernetesHost, "KUBERNETES_SERVICE_PORT=443")
	// The harness knows a program by its connection, so any token will do.
	spec.Files[accountDir+"token"], spec.Files[accountDir+"namespace"] = []byte("simrun"), []byte(namespace)
	spec.AuthorityAt = accountDir + "ca.crt"
	return spec
}

// addFiles adds the scenario's own, which must leave simrun's alone.
func (l *launch) addFiles(files map[string]string) error {
	ours := append(slices.Collect(maps.Keys(l.spec.Files)), l.spec.AuthorityAt)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		clashes := func(own string) bool {
			a, b := path.Join("/", own)+"/", path.Join("/", name)+"/"
			return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
		}
		if supervisor.Reserves(name) || slices.ContainsFunc(ours, clashes) {
			return &autoscaler.Misconfigured{Problems: []catalog.Problem{
				{Path: "autoscaler.files", Message: "simrun needs the name " + name + " for a file of its own; choose another"},
			}}
		}
		l.spec.Files[name] = []byte(files[name])
	}
	return nil
}
