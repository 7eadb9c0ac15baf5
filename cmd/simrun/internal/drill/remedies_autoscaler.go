package drill

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// flag returns the remedy of giving cluster-autoscaler a flag, unless it has that already.
func (e evidence) flag(arg, purpose string) []remedy {
	if written := e.flaggedIn(e.written); written == nil || slices.Contains(written.Args, arg) {
		return nil
	}
	return []remedy{{"Set " + arg + ", " + purpose, func(sc *scenarios.Scenario) {
		a := e.flaggedIn(sc)
		*a, _ = scenariofile.WithArgs(*a, []string{arg}) // It is one whole flag.
	}}}
}

func (e evidence) quickerFailover() []remedy {
	if !slices.Contains([]string{zoneDown, spotDrought, stockout}, e.drill) || len(e.starved()) == 0 {
		return nil
	}
	return e.flag("--max-node-provision-time=5m", "to give up sooner on a group that cannot grow")
}

// higherTotals is also proposed beside a higher limit of some group, behind which a total may be reached too.
func (e evidence) higherTotals(groupIsFull bool) (all []remedy) {
	for _, arg := range cmp.Or(e.flaggedIn(e.written), &e.written.Autoscaler).Args {
		start := strings.LastIndexAny(arg, "=:") + 1
		limit, err := strconv.Atoi(arg[start:])
		name, _, _ := strings.Cut(arg, "=")
		isTotal := slices.Contains([]string{"--max-nodes-total", "--cores-total", "--memory-total"}, name)
		if isTotal && err == nil && (groupIsFull || e.blames("the autoscaler's limit of")) {
			all = append(all, e.flag(arg[:start]+strconv.Itoa(headroom*limit), "to let the cluster grow")...)
		}
	}
	return all
}

func (e evidence) calmerScaleDown() []remedy {
	churning := e.homesOf("no-churn")
	if len(churning) == 0 {
		return nil
	}
	return append(e.flag("--scale-down-unneeded-time=1h", "to move pods less often"),
		forEach(where(churning, e.isPool), around("Let ", " wait an hour before it consolidates"),
			func(sc *scenarios.Scenario, g *world.Group) {
				editPool(sc, g.Name, func(spec *karpenter.PoolSpec) { spec.Disruption.ConsolidateAfter = "1h" })
			})...)
}

func (e evidence) interruptionHandling() []remedy {
	const queue = "INTERRUPTION_QUEUE"
	exposed := where(e.homesOf("stays-up"), hasSpot)
	if e.drill != reclaimWave && e.drill != spotDrought {
		return nil
	}
	all := forEach(where(exposed, func(g *world.Group) bool { return g.Pool == nil && !g.HandlesTermination }),
		around("Drain the nodes of ", " on notice of a reclaim, with a termination handler"),
		func(sc *scenarios.Scenario, g *world.Group) { groupIn(sc, g).TerminationHandler = true })
	written := e.entryIn(e.written, scenarios.KindKarpenter)
	if written == nil || karpenter.Setting(*written, queue) != "" ||
		!slices.ContainsFunc(exposed, func(g *world.Group) bool { return g.Pool != nil }) {
		return all
	}
	return append(all, remedy{"Give Karpenter an interruption queue", func(sc *scenarios.Scenario) {
		a := e.entryIn(sc, scenarios.KindKarpenter)
		a.Env = labels.Merge(a.Env, labels.Set{queue: "interruptions"})
	}})
}

func (e evidence) looserPoolBudget() []remedy {
	closed := where(
		e.heldGroups(),
		func(g *world.Group) bool { return e.isPool(g) && e.blames("budgets of the NodePool "+g.Name) },
	)
	return forEach(closed, around("Let the budgets of the NodePool ", " allow one node at a time"),
		func(sc *scenarios.Scenario, g *world.Group) {
			editPool(sc, g.Name, func(spec *karpenter.PoolSpec) {
				for i, b := range spec.Disruption.Budgets {
					if strings.TrimSuffix(b.Nodes, "%") == "0" {
						spec.Disruption.Budgets[i].Nodes = "1"
					}
				}
			})
		})
}

func (e evidence) drainDeadline() []remedy {
	pinned := where(e.heldGroups(), func(g *world.Group) bool { return e.isPool(g) && e.blames("opted out") })
	return forEach(
		pinned,
		around("Give the nodes of ", " a terminationGracePeriod of 30m, after which their pods are ended"),
		func(sc *scenarios.Scenario, g *world.Group) {
			editPool(sc, g.Name, func(spec *karpenter.PoolSpec) { spec.Template.Spec.TerminationGracePeriod = "30m" })
		},
	)
}
