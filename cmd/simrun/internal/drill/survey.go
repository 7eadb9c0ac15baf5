package drill

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// survey is a cluster as it stands at time 0, with its pods placed.
type survey struct {
	*world.World
	// written is the owner's scenario, and plan says what runs it.
	written *scenarios.Scenario
	plan    *autoscaler.Plan
	cloud   *catalog.Cloud
}

func newSurvey(sc *scenarios.Scenario, plan *autoscaler.Plan, cat catalog.Catalog) (*survey, error) {
	cloud, err := cat.FindCloud(sc.Cloud)
	if err != nil {
		return nil, err
	}
	still := *cmp.Or(plan.Scenario, sc)
	still.Timeline = nil
	kind, _ := registry.Find(cloud.Name)
	w := world.New(&still, kind.Naming)
	w.Manifests.Definitions = plan.Definitions
	return &survey{w, sc, plan, cloud}, engine.NewManual(w, kind.New).Err()
}

// entryIn returns the settings, in a copy of the scenario, of the first program that runs as one of some kinds, or nil.
func (s *survey) entryIn(sc *scenarios.Scenario, kinds ...string) *scenarios.Autoscaler {
	for i, p := range s.plan.Programs() {
		if slices.Contains(kinds, p.Identity.Kind) {
			return catalog.Entries(sc)[i]
		}
	}
	return nil
}

// flaggedIn is entryIn for the program that takes cluster-autoscaler's flags.
func (s *survey) flaggedIn(sc *scenarios.Scenario) *scenarios.Autoscaler {
	return s.entryIn(sc, scenarios.KindClusterAutoscaler, scenarios.KindReference)
}

func (s *survey) servers() (all []*world.Server) {
	for _, g := range s.Groups {
		all = append(all, g.Live()...)
	}
	return all
}

// zones returns those that have a server.
func (s *survey) zones() (zones []string) {
	for _, server := range s.servers() {
		zones = append(zones, server.Zone)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

func (s *survey) populated() []*world.Group {
	return where(s.Groups, func(g *world.Group) bool { return g.Count.Live > 0 })
}

func hasSpot(g *world.Group) bool {
	return slices.ContainsFunc(g.Live(), func(server *world.Server) bool { return server.Shaped().Spot })
}

// isPool reports whether the owner has written a NodePool for the group.
func (s *survey) isPool(g *world.Group) bool {
	return karpenter.Named(s.written, karpenter.PoolKind, g.Name)
}

// replicated reports whether a workload is a service whose controller replaces its pods on any node.
func replicated(wl *world.Workload) bool {
	const expendableBelow = -10
	return (wl.Kind == manifest.ReplicaSet || wl.Kind == manifest.StatefulSet) && wl.Priority() >= expendableBelow
}

// homes returns the groups that have a workload's pods.
func homes(wl *world.Workload) (groups []*world.Group) {
	for _, p := range wl.ActivePods() {
		if p.Node != nil && !slices.Contains(groups, p.Node.Server.Group) {
			groups = append(groups, p.Node.Server.Group)
		}
	}
	return groups
}

// tenants returns the replicated workloads on a server, and those of them that have no pod elsewhere.
func tenants(server *world.Server) (all, only []*world.Workload) {
	if server.Node == nil {
		return nil, nil
	}
	pods := map[*world.Workload]int{}
	for _, p := range server.Node.Pods {
		if wl := p.Workload; replicated(wl) {
			pods[wl]++
			if pods[wl] == 1 {
				all = append(all, wl)
			}
			if pods[wl] == wl.Active-wl.Pending {
				only = append(only, wl)
			}
		}
	}
	return all, only
}

// mayGrow reports whether more replicas of a workload would be an ordinary answer to more traffic.
func mayGrow(wl *world.Workload) bool {
	affinity := wl.Template.Spec.Affinity
	apart := affinity != nil && affinity.PodAntiAffinity != nil && slices.ContainsFunc(
		affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, notByHost)
	return replicated(wl) && wl.Deployment() && wl.Replicas >= 2 && wl.Namespace != metav1.NamespaceSystem &&
		wl.Priority() >= 0 && !apart && !sharesClaim(wl)
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
