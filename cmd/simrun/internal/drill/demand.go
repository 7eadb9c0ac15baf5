package drill

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// rush is demand at its peak.
type rush struct {
	workloads   []*world.Workload
	steps       []scenarios.Step
	description string
}

// movesDemand reports whether the owner's timeline says how many pods a workload wants.
func (s *survey) movesDemand(wl *world.Workload) bool {
	return slices.ContainsFunc(s.written.Timeline, func(step scenarios.Step) bool {
		return step.Workload() == wl.Name && step.Deploy == nil
	})
}

func (s *survey) rush() (r rush) {
	scaled := map[*world.Workload]bool{}
	ownersScale := false
	for _, scaler := range s.Manifests.Scalers {
		wl := s.Workload(scaler.Workload)
		scaled[wl] = true
		if wl == nil || wl.Replicas >= scaler.Max || s.movesDemand(wl) {
			continue
		}
		ownersScale = ownersScale || wl.Namespace != metav1.NamespaceSystem
		r.workloads, r.steps = append(r.workloads, wl), append(r.steps, toMaximum(wl, scaler)...)
		r.description = "Every HorizontalPodAutoscaler goes to its maximum"
	}
	// An owner who scales some services by their load has said which ones grow.
	for _, wl := range where(s.Workloads, mayGrow) {
		if !ownersScale && !scaled[wl] && !s.movesDemand(wl) {
			r.workloads, r.steps = append(r.workloads, wl), append(r.steps, wl.Demand(nil, (3*wl.Replicas+1)/2))
			r.description = "Every Deployment with several replicas grows by half"
		}
	}
	return r
}

// toMaximum also sets the replicas where the pods' limits hide their load from the scaler.
func toMaximum(wl *world.Workload, scaler *manifest.Scaler) []scenarios.Step {
	step := wl.Demand(scaler, scaler.Max)
	if step.Load != nil && int64(step.Load.CPU)/int64(scaler.Max) > wl.CPU().Limit {
		return []scenarios.Step{step, wl.Demand(nil, scaler.Max)}
	}
	return []scenarios.Step{step}
}

func (s *survey) peak() []disaster {
	r := s.rush()
	return one(r.description+".", r.steps)
}

func (s *survey) deployAtPeak() []disaster {
	r := s.rush()
	rolling := where(r.workloads, func(wl *world.Workload) bool { return wl.Strategy.Type != "" && !wl.Strategy.Paused })
	if len(rolling) == 0 {
		return nil
	}
	for _, wl := range rolling {
		r.steps = append(r.steps, scenarios.Step{At: time.Minute, Deploy: &scenarios.Deploy{Name: wl.Name}})
	}
	return one(r.description+", and is deployed a minute later.", r.steps)
}

// stockouts takes, for each workload that grows, the type that most of its pods run on.
func (s *survey) stockouts() (all []disaster) {
	r := s.rush()
	needed := map[scenarios.Stockout]int{}
	for _, wl := range r.workloads {
		pods := map[scenarios.Stockout]int{}
		for _, p := range wl.ActivePods() {
			if p.Node != nil {
				pods[s.stockoutOf(p.Node.Server)]++
			}
		}
		if len(pods) > 0 {
			needed[commonestFirst(pods)[0]] += wl.Replicas
		}
	}
	for _, out := range commonestFirst(needed)[:min(len(needed), mostOfAName)] {
		lacking := cmp.Or(out.InstanceType, "server like those of "+out.Group)
		all = append(all, disaster{
			cmp.Or(out.InstanceType, out.Group),
			fmt.Sprintf("%s, while the cloud has no %s for %s.", r.description, lacking, prose.Duration(siege)),
			append([]scenarios.Step{{Stockout: &out}}, r.steps...),
		})
	}
	return all
}

// stockoutOf goes by the group where the owner has named no type.
func (s *survey) stockoutOf(server *world.Server) scenarios.Stockout {
	out, g := scenarios.Stockout{Reason: scenarios.Capacity, For: siege}, server.Group
	if own := groupIn(s.written, g); s.isPool(g) || own.InstanceType != "" || len(own.MixedInstances) > 0 {
		out.InstanceType = server.Shaped().InstanceType
	} else {
		out.Group = g.Name
	}
	return out
}

func commonestFirst(counts map[scenarios.Stockout]int) []scenarios.Stockout {
	return slices.SortedFunc(maps.Keys(counts), func(a, b scenarios.Stockout) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.InstanceType, b.InstanceType), cmp.Compare(a.Group, b.Group))
	})
}
