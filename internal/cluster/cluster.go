// Package cluster is Kubernetes' behaviour: the kubelets, the scheduler, and a file for each controller. It acts
// on the world's nodes, pods, workloads and claims, and nothing else writes them.
package cluster

import (
	"math"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Cluster is a world with Kubernetes running in it.
type Cluster struct {
	*world.World

	// What the controllers remember beside the world's own records.
	nodes       map[*world.Node]*nodeState
	runtimes    map[*world.Pod]*podRuntime
	rules       map[*world.Revision]*rules
	controllers map[*world.Workload]*controller
	jobs        map[*world.Revision]*job
	scalers     map[[2]string]*scaler
	loads       map[*world.Workload]scenarios.MilliCPU
	daemons     []*world.Workload
	zones       map[string]*zone
	scheduler   scheduler
	// tallies holds those that any workload's pods may count in, and spreads those of them that count nodes too.
	tallies, spreads []*tally
	storage          storage
}

// New starts Kubernetes in a world that has no group yet. Add the first groups and their servers, then Start it.
func New(w *world.World) *Cluster {
	cl := &Cluster{
		World: w, nodes: map[*world.Node]*nodeState{}, runtimes: map[*world.Pod]*podRuntime{},
		rules: map[*world.Revision]*rules{}, controllers: map[*world.Workload]*controller{}, zones: map[string]*zone{},
		jobs: map[*world.Revision]*job{}, scalers: map[[2]string]*scaler{}, loads: map[*world.Workload]scenarios.MilliCPU{},
		scheduler: scheduler{lowest: math.MaxInt32, balanceByChange: w.Model.Choice(balanceScore) == "change"},
	}
	w.Kubelets = kubelets{cl}
	for _, spec := range w.Manifests.Workloads {
		cl.addWorkload(w.NewRevision(spec))
	}
	return cl
}

// Start places the first pods on the first nodes.
func (cl *Cluster) Start() {
	cl.startStorage()
	cl.eachNode(cl.syncDaemons)
	for _, wl := range cl.Workloads {
		cl.launch(wl)
	}
	for _, spec := range cl.Manifests.Scalers {
		cl.putScaler(spec)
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
