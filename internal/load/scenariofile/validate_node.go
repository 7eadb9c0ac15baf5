package scenariofile

import (
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

func (v *validator) taints(path string, taints []scenarios.Taint) {
	for i, taint := range taints {
		at := index(path, i)
		if taint.Key != "" {
			v.labelKey(at+".key", taint.Key)
		}
		if taint.Value != "" {
			v.word(at+".value", "the taint value", taint.Value)
		}
	}
}

// startup checks what holds a group's new nodes back.
func (v *validator) startup(path string, g *scenarios.Group) {
	all := slices.Clone(g.Taints)
	for i, t := range g.StartupTaints {
		if slices.ContainsFunc(
			all,
			func(other scenarios.Taint) bool { return other.Key == t.Key && other.Effect == t.Effect },
		) {
			v.refuse(index(path+".startupTaints", i)+".key", "the group already has the taint %s:%s", t.Key, t.Effect)
		}
		all = append(all, t.Taint)
	}
	v.taints(path+".startupTaints", all[len(g.Taints):])
	if g.ResourcesAfter > 0 && !slices.ContainsFunc(sortedKeys(g.Resources), func(name string) bool {
		return strings.Contains(name, "/")
	}) {
		v.refuseKey(path+".resourcesAfter", "resourcesAfter needs resources, such as {nvidia.com/gpu: 1}")
	}
}

func (v *validator) template(path string, t *scenarios.Template) {
	if t == nil {
		return
	}
	v.labels(path+".labels", t.Labels)
	v.taints(path+".taints", t.Taints)
	v.nodeResources(path+".resources", t.Resources)
	if v.cloud != nil && !v.cloud.TemplateSizes && (t.CPU > 0 || t.Memory > 0) {
		v.refuseKey(path, "on %s the machine's type tells cpu and memory, so a template cannot", v.cloud.Name)
	}
}

func (v *validator) mixedInstances(path string, g *scenarios.Group) {
	if len(g.MixedInstances) == 0 {
		return
	}
	if v.cloud != nil && !v.cloud.Mixed {
		v.refuseKey(path+".mixedInstances", "a group on %s has one instance type; write a group for each", v.cloud.Name)
	}
	if g.InstanceType != "" {
		v.refuseKey(path+".instanceType", "a group takes instanceType or mixedInstances, not both")
	}
	seen := map[string]bool{}
	for i, s := range g.MixedInstances {
		at := index(path+".mixedInstances", i)
		v.word(at+".instanceType", "the instance type", s.InstanceType)
		if seen[s.InstanceType] {
			v.refuse(at+".instanceType", "the instance type %q is listed twice", s.InstanceType)
		}
		seen[s.InstanceType] = true
		if s.Weight > catalog.MaxWeight {
			v.refuse(at+".weight", "a weight is at most %d", catalog.MaxWeight)
		}
	}
}

func (v *validator) suspensions(path string, processes []string) {
	if len(processes) > 0 && len(v.cloud.Processes) == 0 {
		v.refuseKey(path, "a group on %s has no processes to suspend", v.cloud.Name)
		return
	}
	for i, written := range processes {
		name, err := choose(written, v.cloud.Processes)
		if err != nil {
			v.refuse(index(path, i), "suspendedProcesses: %v", err)
		}
		processes[i] = name
	}
}
