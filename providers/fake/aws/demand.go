package aws

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// demand is all that a scenario's pods can ask of an instance type.
type demand struct {
	// most holds what they take together, when each workload is at its largest, in the order of names.
	names []corev1.ResourceName
	most  []int64
	// rules are their rules, and the overlays', on a type's labels. spread holds the labels that they spread over.
	rules  []karpenter.Requirement
	spread []string
}

func demandOf(sc *scenarios.Scenario, manifests *manifest.Cluster) (d demand) {
	if slices.ContainsFunc(sc.Timeline, func(s scenarios.Step) bool { return s.Apply != nil }) {
		manifests = manifest.ResolveAll(sc, naming)
	}
	total := map[corev1.ResourceName]float64{}
	workloads := slices.Concat(manifests.Replaced, manifests.Workloads)
	for _, w := range workloads {
		pods := float64(manifests.MostPods(w))
		total[corev1.ResourcePods] += pods
		for name, amount := range w.Requests() {
			total[name] += pods * amount.AsApproximateFloat64()
		}
		d.addRules(&w.Template.Spec)
	}
	for _, o := range manifests.Overlays {
		d.rules = append(d.rules, o.Spec.Requirements...)
	}
	d.rules = ofType(d.rules)
	total[corev1.ResourceCPU] *= 1000
	// Karpenter can be set to expect less memory than a node has.
	total[corev1.ResourceMemory] *= 1.1
	for _, name := range slices.Sorted(maps.Keys(total)) {
		d.names, d.most = append(d.names, name), append(d.most, int64(min(math.Ceil(total[name]), 1<<62)))
	}
	return d
}

func (d *demand) addRules(spec *corev1.PodSpec) {
	for key, value := range spec.NodeSelector {
		d.rules = append(d.rules, karpenter.In(key, value))
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		d.spread = append(d.spread, constraint.TopologyKey)
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return
	}
	a := spec.Affinity.NodeAffinity
	terms := slices.Clone(
		cmp.Or(a.RequiredDuringSchedulingIgnoredDuringExecution, &corev1.NodeSelector{}).NodeSelectorTerms,
	)
	for _, preferred := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, preferred.Preference)
	}
	for _, term := range terms {
		for _, r := range term.MatchExpressions {
			d.rules = append(d.rules, karpenter.Requirement{Key: r.Key, Operator: string(r.Operator), Values: r.Values})
		}
	}
}

// sortOf sums up all that the rules see of a type's labels.
func (d demand) sortOf(labels map[string]string) string {
	var seen []byte
	for _, r := range d.rules {
		seen = strconv.AppendBool(seen, r.Matches(labels))
	}
	for _, key := range d.spread {
		seen = append(seen, " "+labels[key]...)
	}
	return string(seen)
}

// usable returns what a node offers of each resource, up to what the pods could use.
func (d demand) usable(s *world.Shape) []int64 {
	room := make([]int64, len(d.names))
	for i, name := range d.names {
		offered := int64(s.Resources[string(name)])
		switch name {
		case corev1.ResourceCPU:
			offered = int64(s.CPU)
		case corev1.ResourceMemory:
			offered = int64(s.Memory)
		}
		room[i] = min(offered, d.most[i])
	}
	return room
}
