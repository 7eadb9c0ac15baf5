package generate

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

// Written reports whether a step is one of the owner's own, which must stay as it is.
func (opts Options) Written(step scenarios.Step) bool {
	return opts.Owned && slices.ContainsFunc(Unscripted(&scenarios.Scenario{
		Timeline: opts.Around.Timeline, Duration: opts.Around.Duration,
	}).Timeline, func(own scenarios.Step) bool {
		own.Line = step.Line
		return reflect.DeepEqual(own, step)
	})
}

// longestOrdinary is less than the hour that most goals allow, so that a fault does not miss them by its length alone.
const longestOrdinary = 30 * time.Minute

func (d *draft) hasSpot(group string) bool {
	return slices.ContainsFunc(d.sc.Groups, func(g scenarios.Group) bool {
		return (group == "" || g.Name == group) &&
			(g.Spot || slices.ContainsFunc(g.FirstNodes, func(n scenarios.FirstNodes) bool { return n.Spot }))
	})
}

// makeOrdinary cuts a step down to what befalls real clusters. It reports false for one that cannot happen here,
// or that only the owner could take.
func (d *draft) makeOrdinary(s *scenarios.Step) bool {
	s.Repeat = nil
	if length := scenariofile.FieldOf[time.Duration](s, "For"); length != nil {
		*length = min(*length, longestOrdinary)
	}
	if count := scenariofile.FieldOf[*scenarios.Amount](s, "Count"); count != nil && s.Reclaim == nil {
		*count, *scenariofile.FieldOf[time.Duration](s, "Over") = nil, 0
	}
	switch {
	case s.Reclaim != nil:
		s.Reclaim.Notice = cmp.Or(d.cloud.ReclaimNotice, 2*time.Minute)
		return d.hasSpot(s.Reclaim.Group)
	case s.RecommendRebalance != nil:
		return d.hasSpot(s.RecommendRebalance.Group)
	case s.Stockout != nil && s.Stockout.CapacityType == karpenter.Spot:
		return d.hasSpot(s.Stockout.Group)
	}
	byOwner := []string{"apply", "createGroup", "deleteGroup", "deleteNode", "detachServer", "patch", "resize"}
	return !slices.Contains(byOwner, s.Verb()) && (s.Deploy == nil || !s.Deploy.Broken)
}

// ownDemand moves a workload within the bounds of its HorizontalPodAutoscaler, or else of the owner's timeline.
// Where none may move, it gives the autoscaler work by taking a node away.
func (d *draft) ownDemand(s *scenarios.Step) {
	type span struct {
		workload    *manifest.Workload
		scaler      *manifest.Scaler
		least, most int
	}
	var spans []span
	cluster := manifest.Resolve(d.Around, d.cloud.Naming)
	for _, w := range cluster.Workloads {
		own := span{workload: w, least: w.Replicas, most: w.Replicas}
		for _, step := range d.Around.Timeline {
			if scale := step.ScaleWorkload; scale != nil && scale.Name == w.Name {
				own.least, own.most = min(own.least, scale.Replicas), max(own.most, scale.Replicas)
			}
		}
		if i := slices.IndexFunc(cluster.Scalers, func(s *manifest.Scaler) bool { return s.Workload == w.Name }); i >= 0 {
			own.scaler, own.least, own.most = cluster.Scalers[i], cluster.Scalers[i].Min, cluster.Scalers[i].Max
		}
		if own.least < own.most {
			spans = append(spans, own)
		}
	}
	// What must come about by some time was written for the file's own demand.
	if len(spans) == 0 ||
		slices.ContainsFunc(d.Around.Assert, func(a scenarios.Assertion) bool { return a.Always == "" }) {
		s.DeleteServer = new(d.drawNodes())
		return
	}
	own := pick(d, "workload", spans...)
	demand := own.workload.Demand(own.scaler, own.most-d.between("below the most", 0, own.most-own.least))
	s.ScaleWorkload, s.Load = demand.ScaleWorkload, demand.Load
}
