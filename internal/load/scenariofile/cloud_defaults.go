package scenariofile

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

// shapeByType takes what a plain group leaves unsaid of its servers from the cloud's description of their type.
func (v *validator) shapeByType(path string, g *scenarios.Group) {
	if v.cloud == nil || v.cloud.LookUpType == nil || v.isPool(g.Name) {
		return
	}
	fill := func(name string, cpu *scenarios.MilliCPU, memory *scenarios.Bytes, price *float64, override string) {
		t, found := v.cloud.LookUpType(name)
		unsaid := func(key string) bool { return found && !v.has(path+"."+key) && !v.has(override+"."+key) }
		if unsaid("cpu") {
			*cpu = t.CPU
		}
		if unsaid("memory") {
			*memory = t.Memory
		}
		if unsaid("price") {
			*price = map[bool]float64{false: t.Price, true: t.SpotPrice}[g.Spot]
		}
		if found && t.Arch != "amd64" && g.Labels[corev1.LabelArchStable] == "" {
			g.Labels = labels.Merge(g.Labels, labels.Set{corev1.LabelArchStable: t.Arch})
		}
	}
	fill(g.InstanceType, &g.CPU, &g.Memory, &g.Price, path)
	for i := range g.MixedInstances {
		s := &g.MixedInstances[i]
		fill(s.InstanceType, &s.CPU, &s.Memory, &s.Price, index(path+".mixedInstances", i))
	}
}

func (v *validator) reclaim(path string, r *scenarios.Reclaim) {
	v.nodes(path, &r.Nodes, false)
	if v.cloud != nil && v.cloud.ReclaimNotice > 0 && !v.has(path+".notice") {
		r.Notice = v.cloud.ReclaimNotice
	}
}

// stateCloudDefaults writes out those of the format's defaults in whose place the loader would put a cloud's.
func stateCloudDefaults(sc *scenarios.Scenario, root *yaml.Node) {
	state := func(n *yaml.Node, key string, value reflect.Value) {
		if valueOf(n, key) == nil {
			n.Content = append(n.Content, plain(key), encode(value))
		}
	}
	group := func(n *yaml.Node, g scenarios.Group) {
		for _, s := range nodeshape.Shapes(g) {
			if s.InstanceType == "" || sc.Cloud != scenarios.AWS || karpenter.Named(sc, karpenter.PoolKind, g.Name) {
				return
			}
		}
		unsaid := func(zero func(scenarios.InstanceOverride) bool) bool {
			return len(g.MixedInstances) == 0 || slices.ContainsFunc(g.MixedInstances, zero)
		}
		if unsaid(func(s scenarios.InstanceOverride) bool { return s.CPU == 0 }) {
			state(n, "cpu", reflect.ValueOf(g.CPU))
		}
		if unsaid(func(s scenarios.InstanceOverride) bool { return s.Memory == 0 }) {
			state(n, "memory", reflect.ValueOf(g.Memory))
		}
		if unsaid(func(s scenarios.InstanceOverride) bool { return s.Price == 0 }) {
			state(n, "price", reflect.ValueOf(g.Price))
		}
	}
	for i, g := range sc.Groups {
		group(valueOf(root, "groups").Content[i], g)
	}
	for i, step := range sc.Timeline {
		switch verb := valueOf(valueOf(root, "timeline").Content[i], step.Verb()); {
		case step.CreateGroup != nil:
			group(verb, *step.CreateGroup)
		case step.Reclaim != nil && sc.Cloud == scenarios.Azure:
			state(verb, "notice", reflect.ValueOf(step.Reclaim.Notice))
		}
	}
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}
