package scenariofile

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

func (v *validator) labels(path string, labels map[string]string) {
	for _, key := range sortedKeys(labels) {
		if v.full() {
			return
		}
		v.labelKey(path+"."+key, key)
		if value := labels[key]; len(content.IsLabelValue(value)) > 0 {
			v.refuse(path+"."+key, "the label value %s must be %s", prose.Quote(value), wordRule)
		}
	}
}

func (v *validator) resourceName(path, name string) {
	switch {
	case name == "cpu" || name == "memory":
		v.refuseKey(path, "%s is a key of its own; move it out of resources", name)
	case measuredInBytes(name):
	case !strings.Contains(name, "/") || len(content.IsLabelKey(name)) > 0:
		v.refuseKey(path, "%s is not an extended resource, such as nvidia.com/gpu", prose.Quote(name))
	}
}

func measuredInBytes(resource string) bool {
	return resource == "ephemeral-storage" || strings.HasPrefix(resource, "hugepages-")
}

// offers checks what a group says of its servers beyond their size.
func (v *validator) offers(path string, g *scenarios.Group) {
	v.word(path+".instanceType", "the instance type", g.InstanceType)
	v.nodeResources(path+".resources", g.Resources)
}

func (v *validator) nodeResources(path string, resources map[string]int) {
	for _, name := range sortedKeys(resources) {
		if at := path + "." + name; name != "pods" {
			v.resourceName(at, name)
		} else if resources[name] == 0 {
			v.refuse(at, "pods must be more than zero")
		}
	}
}

// placement checks what a workload asks of its nodes.
func (v *validator) placement(path string, w *scenarios.Workload) {
	v.labels(path+".nodeSelector", w.NodeSelector)
	started := 0
	for _, name := range sortedKeys(w.StartOn) {
		started += w.StartOn[name]
		if v.groups[name] == nil && len(v.groups) > 0 {
			v.refuseKey(path+".startOn."+name, "unknown group %s; %s", prose.Quote(name), v.suggest(name, v.groupNames))
		}
	}
	if started > w.Replicas && !w.DaemonSet {
		v.refuseKey(path+".startOn", "startOn places %d pods, but replicas is %d", started, w.Replicas)
	}
	for _, key := range sortedKeys(w.Annotations) {
		v.labelKey(path+".annotations."+key, strings.ToLower(key))
	}
	for _, name := range sortedKeys(w.Resources) {
		v.resourceName(path+".resources."+name, name)
	}
}

// selectors holds each workload's nodeSelector against the labels that the groups' nodes get.
func (v *validator) selectors() {
	groups := v.sc.AllGroups()
	for i, w := range v.sc.Workloads {
		if len(w.NodeSelector) == 0 {
			continue
		}
		path, before := index("workloads", i)+".nodeSelector", v.failures
		selector := v.cloud.NodeSelector(groups, w)
		for _, key := range sortedKeys(w.NodeSelector) {
			silent := func(g scenarios.Group) bool {
				return v.cloud.NodeLabels(nodeshape.AsShape(g, nodeshape.Shapes(g)[0]), "")[key] == ""
			}
			want := w.NodeSelector[key]
			if key == wellknown.ZoneLabel {
				want = v.cloud.Zone(want)
			}
			switch at := path + "." + key; {
			case selector[key] != want:
				v.refuse(at, "the workload's group or zone already selects %s=%s", key, selector[key])
			case v.cloud.MakesUp(key) && slices.ContainsFunc(groups, silent):
				const fix = "select by group, zone or a label of your own, or state it on every group"
				v.refuse(at, "the cloud makes up %s; %s", key, fix)
			}
		}
		selected := func(g scenarios.Group) bool { return v.cloud.Selects(selector, g) }
		if v.failures == before && !slices.ContainsFunc(groups, selected) {
			v.warn(path, "no group has these labels, so the pods of %q never run", w.Name)
		}
	}
}
