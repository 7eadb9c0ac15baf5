package scenariofile

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/internal/prose"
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

func (v *validator) resourceName(path, name string) bool {
	switch {
	case name == "cpu" || name == "memory":
		v.refuseKey(path, "%s is a key of its own; move it out of resources", name)
	case !strings.Contains(name, "/") || len(content.IsLabelKey(name)) > 0:
		v.refuseKey(path, "%s is not an extended resource, such as nvidia.com/gpu", prose.Quote(name))
	default:
		return true
	}
	return false
}

// offers checks what a group says of its servers beyond their size.
func (v *validator) offers(path string, g *scenarios.Group) {
	v.word(path+".instanceType", "the instance type", g.InstanceType)
	for _, name := range sortedKeys(g.Resources) {
		if at := path + ".resources." + name; name != "pods" {
			v.resourceName(at, name)
		} else if g.Resources[name] == 0 {
			v.refuse(at, "pods must be more than zero")
		}
	}
	switch v.sc.Cloud {
	case scenarios.ClusterAPI, scenarios.GCE:
		v.labels(path+".cloudTags", g.CloudTags)
	case scenarios.Magnum:
		if g.Spot {
			v.refuseKey(path+".spot", "magnum has no spot servers; a reclaim step works on any group")
		}
		for _, key := range sortedKeys(g.CloudTags) {
			if at, role := path+".cloudTags."+key, g.CloudTags[key]; key != "role" {
				v.refuseKey(at, "the one tag of a group on magnum is its role")
			} else if v.word(at, "the role", role); role == "master" {
				v.refuse(at, "the role master is the control plane's")
			}
		}
	}
}

// placement checks what a workload asks of its nodes.
func (v *validator) placement(path string, w *scenarios.Workload) {
	v.labels(path+".nodeSelector", w.NodeSelector)
	started := 0
	for _, name := range sortedKeys(w.StartOn) {
		if started += w.StartOn[name]; v.groups[name] == nil && len(v.sc.Groups) > 0 {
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
		at := path + ".resources." + name
		if !v.resourceName(at, name) || slices.Contains(v.requested, name) {
			continue
		}
		if v.requested = append(v.requested, name); len(v.requested) == catalogue.MaxRequestedResources+1 {
			v.refuseKey(at, "the workloads ask for more kinds of extended resource than the limit of %d", catalogue.MaxRequestedResources)
		}
	}
}
