// Package cluster is Kubernetes' behaviour: the kubelets, the scheduler, and a file for each controller. It acts
// on the world's nodes, pods, workloads and claims, and nothing else writes them.
package cluster

import "github.com/simrun/simrun/internal/world"

// Cluster is a world with Kubernetes running in it.
type Cluster struct {
	*world.World

	// What the controllers remember beside the world's own records.
	nodes    map[*world.Node]*nodeState
	runtimes map[*world.Pod]*podRuntime
	rules    map[*world.Workload]*rules
	// ordinals holds the latest pod of each of a StatefulSet's names.
	ordinals  map[*world.Workload][]*world.Pod
	daemons   []*world.Workload
	zones     map[string]*zone
	scheduler scheduler
	tallies   []*tally
	storage   storage
}

// New starts Kubernetes in a world that has no group yet. Add the first groups and their servers, then Start it.
func New(w *world.World) *Cluster {
	cl := &Cluster{
		World: w, nodes: map[*world.Node]*nodeState{}, runtimes: map[*world.Pod]*podRuntime{},
		rules: map[*world.Workload]*rules{}, ordinals: map[*world.Workload][]*world.Pod{}, zones: map[string]*zone{},
	}
	w.Kubelets = kubelets{cl}
	for _, spec := range w.Manifests.Workloads {
		cl.addWorkload(w.NewWorkload(spec))
	}
	return cl
}

func (cl *Cluster) addWorkload(wl *world.Workload) {
	cl.AddWorkload(wl)
	if wl.Daemon() {
		cl.daemons = append(cl.daemons, wl)
	}
	cl.rules[wl] = new(ownRules(&wl.Workload))
	cl.relate(wl)
}

// Start places the first pods on the first nodes.
func (cl *Cluster) Start() {
	cl.startStorage()
	cl.eachNode(cl.syncDaemons)
	for _, wl := range cl.Workloads {
		cl.Emit(world.Change{Kind: world.WorkloadScaled, Workload: wl, To: wl.Replicas})
		cl.replenish(wl)
	}
	cl.placeFirstPods()
	cl.SetStarted()
	cl.startNetwork()
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}
