// Package apiserver is an in-memory Kubernetes API server. It mirrors the world's nodes, pods, their owners,
// budgets and volumes, and turns clients' writes back into changes of the world.
package apiserver

import (
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

var (
	watchHistory = catalog.Switch{
		Name: "kube.watchHistory", Default: "5m",
		Doc: "How long changes are kept for a watch or a paged list to resume from. An older version gets 410 Gone.",
	}
	watchList = catalog.Switch{
		Name: "kube.watchList", Default: "true",
		Doc: "Whether a watch can stream the first listing. If not, the request is refused and clients list instead.",
	}
)

// Switches lists the API server's switches.
func Switches() []catalog.Switch { return []catalog.Switch{watchHistory, watchList} }

// Ops lists the operations on discovery and on the built-in resources.
func Ops() []catalog.Op {
	ops := []catalog.Op{discoveryOp, versionOp}
	for _, t := range New(cluster.New(world.New(&scenarios.Scenario{}, nodeshape.Naming{}))).tables {
		// Events are served in two groups, under one name.
		ops = append(ops, slices.DeleteFunc(t.Ops(), func(op catalog.Op) bool { return slices.Contains(ops, op) })...)
	}
	return ops
}

// API is the server, at wellknown.KubernetesHost.
type API struct {
	// Cluster is what it serves.
	Cluster *cluster.Cluster

	world  *world.World
	tables []*table
	// byPath finds a table by its API version and name, as in apps/v1/daemonsets.
	byPath map[string]*table
	// version is the one counter behind every resource version.
	version uint64
	// enforcesRoles is set if some program has a service account.
	enforcesRoles bool

	nodes     *nodeMirror
	pods      *podMirror
	workloads *workloadMirror
	storage   *storageMirror
	// manifests each put the scenario's objects of one kind that are not there yet.
	manifests []func()
	// collection is the garbage collector's next look.
	collection *world.Timer
}

// New returns a server that follows a cluster, which must have no group yet.
func New(cl *cluster.Cluster) *API {
	w := cl.World
	a := &API{Cluster: cl, world: w, byPath: map[string]*table{}, version: 1}
	a.enforcesRoles = slices.ContainsFunc(w.Programs, func(p *world.Program) bool { return p.Spec.ServiceAccount != "" })
	a.nodes = newNodeMirror(a)
	a.workloads = newWorkloadMirror(a)
	a.pods = newPodMirror(a)
	a.storage = newStorageMirror(a)
	a.addHousekeeping()
	a.addUnchanging()
	a.showManifests()
	for _, d := range w.Manifests.Definitions {
		a.ServeCustom(d, Rules[*Custom]{})
	}
	for _, d := range w.Manifests.Defined {
		a.serveDefined(d)
	}
	w.Observe(a.observe)
	return a
}

func (a *API) observe(c *world.Change) {
	switch c.Kind {
	case world.NodeRegistered, world.NodeRemoved:
		a.storage.syncCSINode(c.Node)
		a.nodes.sync(c.Node)
		if c.Node.Removed {
			a.pods.collectOrphans(c.Node)
		}
	case world.NodeChanged:
		a.nodes.sync(c.Node)
	case world.ClaimChanged:
		a.storage.syncClaim(c.Claim)
	case world.WorkloadScaled, world.RevisionChanged:
		a.workloads.sync(c.Workload)
	case world.RevisionRetired:
		a.pods.collectWhere(func(p *world.Pod) bool { return p.Revision == c.Revision })
		a.workloads.retire(c.Revision)
	case world.ObjectsApplied:
		a.showManifests()
	case world.PodCreated,
		world.PodUnschedulable,
		world.PodBound,
		world.PodChanged,
		world.PodTerminating,
		world.PodRemoved:
		a.pods.sync(c.Pod)
		a.workloads.syncBudgets(c.Pod.Revision)
	}
}

// Serves implements gateway.Service.
func (a *API) Serves(r *driver.Request) bool { return r.URL.Hostname() == wellknown.KubernetesHost }

// Parse implements gateway.Service.
func (a *API) Parse(r *driver.Request) (*gateway.Call, error) {
	path := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	if call := a.parseDiscovery(r, path); call != nil {
		return call, nil
	}
	q, err := a.route(r, path)
	if err != nil {
		return nil, err
	}
	return q.call()
}
