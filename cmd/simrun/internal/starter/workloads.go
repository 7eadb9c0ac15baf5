package starter

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/scenarios"
)

// workload is a scenario's workload in the making.
type workload struct {
	scenarios.Workload
	pods *likePods
}

// surveyPods finds the labels and the extended resources that groups must keep.
func (im *importer) surveyPods() {
	for _, key := range sortedKeys(im.pods) {
		like := im.pods[key]
		for label := range like.NodeSelector {
			im.selected[label] = true
		}
		for _, name := range sortedKeys(like.Requests) {
			switch {
			case name == corev1.ResourceCPU || name == corev1.ResourceMemory || slices.Contains(im.resources, name):
			case strings.Contains(string(name), "/") && len(im.resources) < catalog.MaxRequestedResources:
				im.resources = append(im.resources, name)
			default:
				im.notes.add("requests of these resources are dropped", string(name))
			}
		}
	}
	if im.escalator != nil {
		for _, g := range im.escalator.NodeGroups {
			im.selected[g.LabelKey] = true
		}
	}
}

func (im *importer) findWorkloads(storageHolds bool) (all []*workload) {
	taken := names{}
	for _, key := range sortedKeys(im.pods) {
		like := im.pods[key]
		w := scenarios.Workload{
			Name:        taken.take(like.Owner, like.String()),
			DaemonSet:   like.Daemon,
			Tolerations: like.tolerations(),
			CPU:         scenarios.MilliCPU(like.Requests.Cpu().MilliValue()),
			Memory:      scenarios.Bytes(like.Requests.Memory().Value()),
			Resources:   map[string]int{},
			StartOn:     map[string]int{},
			Spread:      scenarios.Skew(like.Spread),
			Priority:    scenarios.Priority(like.Priority),
			Annotations: maps.Clone(like.Annotations),
		}
		if w.Memory > 0 {
			w.Memory = max(w.Memory, 1<<20)
		}
		for _, name := range im.resources {
			if amount := like.Requests[name]; !amount.IsZero() {
				w.Resources[string(name)] = int(amount.Value())
			}
		}
		if like.LocalStorage && storageHolds && w.Annotations[safeToEvict] == "" {
			w.Annotations[safeToEvict] = "false"
		}
		for node, pods := range like.onNode {
			w.Replicas += pods
			if im.groupOf[node] != nil {
				w.StartOn[im.groupOf[node].Name] += pods
			} else if node != "" {
				im.notes.add("pods whose node is not in the dump start wherever they fit", like.String())
			}
		}
		if w.DaemonSet && len(w.StartOn) == 0 {
			continue
		}
		im.confine(&w, like)
		all = append(all, &workload{w, like})
	}
	return all
}

// confine lets a workload run on just the groups that its pods could. It keeps their selector where
// that says the same, and otherwise names the group, or labels the groups.
func (im *importer) confine(w *scenarios.Workload, like *likePods) {
	selector := maps.Clone(like.NodeSelector)
	maps.DeleteFunc(
		selector,
		func(key, _ string) bool { return key == site.ZoneLabel || im.cloud.MakesUp(key) },
	)
	if selector[corev1.LabelOSStable] == "linux" &&
		!slices.ContainsFunc(im.groups, func(g *group) bool { return g.Labels[corev1.LabelOSStable] != "" }) {
		delete(selector, corev1.LabelOSStable)
	}
	var allowed []*group
	zones, allZones, faithful := map[string]bool{}, map[string]bool{}, true
	for _, g := range im.groups {
		if !tolerates(w, g) {
			continue
		}
		admitted := im.zonesFor(w, like, g)
		faithful = faithful && im.cloud.Selects(selector, g.Group) == (len(admitted) > 0)
		if len(admitted) > 0 {
			allowed = append(allowed, g)
			maps.Copy(zones, admitted)
			for _, zone := range g.Zones {
				allZones[zone] = true
			}
		}
	}
	switch {
	case faithful:
		w.NodeSelector = selector
	case len(allowed) == 1:
		w.Group = allowed[0].Name
	default:
		w.NodeSelector = map[string]string{im.labelFor(allowed): "true"}
	}
	if len(zones) == 1 && len(allZones) > 1 {
		w.Zone = sortedKeys(zones)[0]
	} else if len(zones) < len(allZones) {
		im.notes.add("pods that keep to some zones of a group may run in all of them", like.String())
	}
	if w.DaemonSet {
		im.noteStrayDaemons(w, like, allowed)
		w.Replicas, w.StartOn = 0, nil
	}
}

func (im *importer) noteStrayDaemons(w *scenarios.Workload, like *likePods, allowed []*group) {
	if slices.ContainsFunc(allowed, func(g *group) bool { return w.StartOn[g.Name] != g.Size }) {
		im.notes.add("DaemonSets that are on some nodes of a group run on all of them", like.String())
	}
}

func tolerates(w *scenarios.Workload, g *group) bool {
	return !slices.ContainsFunc(g.Taints, func(taint scenarios.Taint) bool {
		return taint.Effect != "PreferNoSchedule" &&
			!slices.ContainsFunc(w.Tolerations, func(t scenarios.Toleration) bool { return t.Tolerates(taint) })
	})
}

// zonesFor returns the zones in which the group has a node that the pods select. A DaemonSet goes
// by where it runs, since each of its pods names one node.
func (im *importer) zonesFor(w *scenarios.Workload, like *likePods, g *group) map[string]bool {
	zones, nodes := map[string]bool{}, g.nodes
	// Of a DaemonSet that is not everywhere its selector allows, nothing tells whether it would come here.
	if len(nodes) == 0 && w.DaemonSet && slices.ContainsFunc(im.groups, func(other *group) bool {
		return other.Size > 0 && w.StartOn[other.Name] == 0 && tolerates(w, other) &&
			site.Matches(like.NodeSelector, other.nodes[0].Labels)
	}) {
		return zones
	}
	if len(nodes) == 0 {
		nodes = []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Labels: im.cloud.NodeLabels(g.Group, g.Zones[0])}}}
	} else if w.DaemonSet {
		for _, zone := range g.Zones {
			if w.StartOn[g.Name] > 0 {
				zones[zone] = true
			}
		}
		return zones
	}
	required := nodeaffinity.NewRequiredNodeAffinity(like.NodeSelector, &corev1.Affinity{
		NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: like.Affinity},
	})
	for _, n := range nodes {
		// A malformed term matches nothing, as for the scheduler.
		if matches, _ := required.Match(n); matches {
			zones[im.zone(realZone(n))] = true
			if len(zones) == len(g.Zones) {
				break
			}
		}
	}
	return zones
}

// labelFor returns a label that just these groups have.
func (im *importer) labelFor(groups []*group) string {
	key := ""
	for _, g := range groups {
		key += g.Name + ","
	}
	if im.setLabels[key] == "" {
		im.setLabels[key] = "simrun/set-" + strconv.Itoa(len(im.setLabels)+1)
		for _, g := range groups {
			g.Labels[im.setLabels[key]] = "true"
		}
	}
	return im.setLabels[key]
}
