package drill

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func (e evidence) downed() []*world.Workload { return where(e.victims("stays-up"), replicated) }

func (e evidence) budget() []remedy {
	exposed := where(e.downed(), func(wl *world.Workload) bool {
		strict := func(b *world.Budget) bool { return b.Now().Expected-b.Now().Desired <= 1 }
		return wl.Replicas > 1 && e.wasEvicted(wl) && !slices.ContainsFunc(wl.Budgets, strict)
	})
	return forEach(exposed, around("Give ", " a disruption budget of one pod at a time"), oneAtATime)
}

func (e evidence) looserBudget() []remedy {
	held := e.heldGroups()
	blocking := where(e.Workloads, func(wl *world.Workload) bool {
		closed := func(b *world.Budget) bool { return b.Now().Desired >= b.Now().Expected }
		return replicated(wl) && slices.ContainsFunc(wl.Budgets, closed) &&
			slices.ContainsFunc(homes(wl), func(g *world.Group) bool { return slices.Contains(held, g) })
	})
	return forEach(blocking, around("Let the disruption budget of ", " allow one pod at a time"), oneAtATime)
}

// oneAtATime changes a workload's budget, or gives it one.
func oneAtATime(sc *scenarios.Scenario, wl *world.Workload) {
	const kind = "PodDisruptionBudget"
	set := func(spec *policyv1.PodDisruptionBudgetSpec) {
		spec.MinAvailable, spec.MaxUnavailable = nil, new(intstr.FromInt32(1))
	}
	if len(wl.Budgets) > 0 && editSpec(sc, kind, wl.Namespace, wl.Budgets[0].Name, set) {
		return
	}
	if short := shortForm(sc, wl); short != nil {
		short.MinAvailable, short.MaxUnavailable = nil, &scenarios.Amount{Value: 1}
		return
	}
	name := wl.Owner
	for editSpec(sc, kind, wl.Namespace, name, func(*policyv1.PodDisruptionBudgetSpec) {}) {
		name += "-pods"
	}
	added := body[policyv1.PodDisruptionBudgetSpec]{policyv1.PodDisruptionBudgetSpec{Selector: wl.Selector}}
	set(&added.Spec)
	sc.Objects = append(sc.Objects, scenarios.Object{
		APIVersion: "policy/v1", Kind: kind, Body: added.encoded(),
		Metadata: scenarios.ObjectMeta{Name: name, Namespace: wl.Namespace},
	})
}

// domain is what to spread a workload over: zones, unless its groups have only one and no zone is at stake.
func (e evidence) domain() (key, words string) {
	if len(e.zones()) > 1 || e.drill == zoneDown {
		return corev1.LabelTopologyZone, "zones"
	}
	return corev1.LabelHostname, "nodes"
}

func spreadBy(key string) func(corev1.TopologySpreadConstraint) bool {
	return func(c corev1.TopologySpreadConstraint) bool { return c.TopologyKey == key }
}

func spreadOver(key string) func(*scenarios.Scenario, *world.Workload) {
	return func(sc *scenarios.Scenario, wl *world.Workload) {
		editWorkload(sc, wl, func(short *scenarios.Workload) {
			if key == corev1.LabelHostname {
				short.AntiAffinity = "node"
			} else {
				short.Spread = 1
			}
		}, func(spec *workloadSpec) {
			rules := &spec.Template.Spec.Spread
			*rules = append(slices.DeleteFunc(*rules, spreadBy(key)), corev1.TopologySpreadConstraint{
				MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: wl.Selector,
			})
		})
	}
}

func (e evidence) spread() []remedy {
	key, words := e.domain()
	// Being evicted has nothing to do with where a pod runs.
	lost := slices.Contains([]string{zoneDown, nodeLost, autoscalerDown, reclaimWave, nodeUpgrade}, e.drill)
	bunched := where(e.downed(), func(wl *world.Workload) bool {
		return lost && wl.Replicas > 1 && !slices.ContainsFunc(wl.Template.Spec.TopologySpreadConstraints,
			func(c corev1.TopologySpreadConstraint) bool {
				return c.TopologyKey == key && c.WhenUnsatisfiable == corev1.DoNotSchedule
			})
	})
	return forEach(bunched, around("Spread ", " over "+words), spreadOver(key))
}

func (e evidence) rollingUpdate() []remedy {
	abrupt := where(e.downed(), func(wl *world.Workload) bool { return e.drill == deployAtPeak && wl.Deployment() })
	return forEach(abrupt, around("Deploy ", " by a rolling update that starts new pods first"),
		func(sc *scenarios.Scenario, wl *world.Workload) {
			editWorkload(sc, wl, func(*scenarios.Workload) {}, func(spec *workloadSpec) {
				spec.Strategy = &appsv1.DeploymentStrategy{
					Type: manifest.RollingUpdate,
					RollingUpdate: &appsv1.RollingUpdateDeployment{
						MaxUnavailable: new(intstr.FromInt32(0)),
						MaxSurge:       new(intstr.FromString("25%")),
					},
				}
			})
		})
}

// sharesClaim reports whether all the pods of a workload would need one and the same volume.
func sharesClaim(wl *world.Workload) bool {
	return slices.ContainsFunc(
		wl.Template.Spec.Volumes,
		func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil },
	)
}

func notByHost(term corev1.PodAffinityTerm) bool { return term.TopologyKey != corev1.LabelHostname }

type scalerSpec struct {
	Min int `json:"minReplicas"`
	Max int `json:"maxReplicas"`
}

// replica comes with a spread and a budget, since two pods that fail together are no better than one.
func (e evidence) replica() []remedy {
	key, words := e.domain()
	lone := where(e.downed(), func(wl *world.Workload) bool { return wl.Replicas == 1 && !sharesClaim(wl) })
	caveat := ""
	if slices.ContainsFunc(lone, func(wl *world.Workload) bool { return wl.Kind == manifest.StatefulSet }) {
		caveat = ", if it can replicate its data"
	}
	return forEach(lone, around("Run two replicas of ", ", spread over "+words+" and under a budget"+caveat),
		func(sc *scenarios.Scenario, wl *world.Workload) {
			editWorkload(
				sc,
				wl,
				func(short *scenarios.Workload) { short.Replicas = 2 },
				func(spec *workloadSpec) { spec.Replicas = 2 },
			)
			spreadOver(key)(sc, wl)
			oneAtATime(sc, wl)
			for _, s := range where(e.Manifests.Scalers, func(s *manifest.Scaler) bool { return s.Workload == wl.Name }) {
				editSpec(sc, "HorizontalPodAutoscaler", s.Namespace, s.Name, func(spec *scalerSpec) {
					spec.Min, spec.Max = max(spec.Min, 2), max(spec.Max, 2)
				})
			}
		})
}
