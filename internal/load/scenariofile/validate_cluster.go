package scenariofile

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

const wordRule = `at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`

func (v *validator) cluster() {
	v.groups = map[string]*scenarios.Group{}
	for i := range v.sc.Groups {
		v.group(index("groups", i), &v.sc.Groups[i])
	}
	for i, step := range v.sc.Timeline {
		if step.CreateGroup != nil {
			v.group(index("timeline", i)+".createGroup", step.CreateGroup)
		}
	}
	v.pools()
	slices.Sort(v.zones)
	v.zones = slices.Compact(v.zones)
	v.subnets()
	v.shortWorkloads("workloads", v.sc.Workloads)
}

func (v *validator) shortWorkloads(list string, workloads []scenarios.Workload) {
	named := map[string]bool{}
	for i, w := range workloads {
		path := index(list, i)
		v.workload(path, &workloads[i])
		if named[w.Name] && w.Name != "" {
			v.refuse(path+".name", "there is already a workload named %q", w.Name)
		}
		named[w.Name] = true
	}
}

// word checks a name that ends up as the value of a Kubernetes label.
func (v *validator) word(path, what, text string) {
	if v.has(path) && (text == "" || len(content.IsLabelValue(text)) > 0) {
		v.refuse(path, "%s %s must be %s", what, prose.Quote(text), wordRule)
	}
}

func (v *validator) labelKey(path, key string) {
	if len(content.IsLabelKey(key)) > 0 {
		v.refuseKey(path, "%s is not a Kubernetes key, such as team or example.com/team", prose.Quote(key))
	}
}

func (v *validator) group(path string, g *scenarios.Group) {
	v.word(path+".name", "the group name", g.Name)
	if v.groups[g.Name] != nil && g.Name != "" {
		v.refuse(path+".name", "there is already a group named %q", g.Name)
	} else {
		v.groups[g.Name], v.groupNames = g, append(v.groupNames, g.Name)
	}

	if written := v.root.locate(path + ".max"); !written.found || written.rejected {
		g.Max = defaultMax(g.Size)
	}
	switch {
	case v.root.locate(path + ".max").rejected:
	case g.Min > g.Max && v.has(path+".max"):
		v.refuse(path+".min", "min %d is above max %d", g.Min, g.Max)
	case g.Size < g.Min && v.has(path+".size"):
		v.refuse(path+".size", "size %d is below min %d", g.Size, g.Min)
	case g.Size > g.Max:
		v.refuse(path+".size", "size %d is above max %d", g.Size, g.Max)
	}

	if len(g.Zones) == 0 {
		v.refuse(path+".zones", "zones must not be empty")
	}
	seen := map[string]bool{}
	for i, zone := range g.Zones {
		if zone == "" || len(content.IsLabelValue(zone)) > 0 {
			v.refuse(index(path+".zones", i), "the zone %s must be %s", prose.Quote(zone), wordRule)
		} else if seen[zone] {
			v.refuse(index(path+".zones", i), "the zone %q is listed twice", zone)
		}
		seen[zone] = true
	}
	v.zones = append(v.zones, g.Zones...)

	v.shapeByType(path, g)
	v.labels(path+".labels", g.Labels)
	v.offers(path, g)
	v.taints(path+".taints", g.Taints)
	v.startup(path, g)
	v.template(path+".template", g.Template)
	v.mixedInstances(path, g)
	if v.cloud != nil {
		v.groupOnCloud(path, g)
	}
}

func (v *validator) groupOnCloud(path string, g *scenarios.Group) {
	switch {
	case len(v.cloud.Kinds) > 0:
		g.Kind = cmp.Or(g.Kind, v.cloud.Kinds[0])
	case g.Kind != "":
		v.refuseKey(path+".kind", "groups on %s have no kind", v.cloud.Name)
	}
	if g.Spot && v.cloud.SpotKey == "" {
		v.refuseKey(path+".spot", "%s has no spot servers; a reclaim step works on any group", v.cloud.Name)
	}
	v.cloudTags(path+".cloudTags", g.CloudTags)
	v.suspensions(path+".suspendedProcesses", g.SuspendedProcesses)
	if g.Victim != "" && !v.cloud.Victims {
		v.refuseKey(path+".victim", "%s does not let a group's owner choose the victim", v.cloud.Name)
	}
	if len(g.Zones) > 1 && !v.cloud.MultiZone {
		v.refuse(path+".zones", "a group on %s has one zone; write a group for each", v.cloud.Name)
	}
}

func (v *validator) cloudTags(path string, tags map[string]string) {
	if v.cloud.TagsAreLabels {
		v.labels(path, tags)
	}
	if v.cloud.CheckTag == nil {
		return
	}
	for _, key := range sortedKeys(tags) {
		if err := v.cloud.CheckTag(key, tags[key]); err != nil {
			v.refuseKey(path+"."+key, "%v", err)
		}
	}
}

// groupName checks a reference to a group, if it is written.
func (v *validator) groupName(path, name string) {
	if v.groups[name] == nil && v.has(path) && len(v.groups) > 0 {
		v.refuse(path, "unknown group %s; %s", prose.Quote(name), v.suggest(name, v.groupNames))
	}
}

func (v *validator) zoneName(path, name string) {
	if _, ok := slices.BinarySearch(v.zones, name); !ok && v.has(path) && len(v.groups) > 0 {
		v.refuse(path, "no group is in the zone %s; %s", prose.Quote(name), v.suggest(name, v.zones))
	}
}

func (v *validator) workload(path string, w *scenarios.Workload) {
	v.word(path+".name", "the workload name", w.Name)
	v.namespace(path+".namespace", w.Namespace)
	v.groupName(path+".group", w.Group)
	v.zoneName(path+".zone", w.Zone)
	v.placement(path, w)
	if w.DaemonSet {
		for _, key := range []string{"replicas", "runFor", "minAvailable", "maxUnavailable", "spread", "antiAffinity", "startOn"} {
			if v.has(path + "." + key) {
				v.refuseKey(path+"."+key, "a daemonSet runs one pod on each node, so it takes no %s", key)
			}
		}
	} else if !v.has(path + ".replicas") {
		v.refuse(path, `a workload needs "replicas"`)
	}
	for i, t := range w.Tolerations {
		switch at := index(path+".tolerations", i); {
		case t.Key == "" && t.Operator != "Exists":
			v.refuse(at+".operator", "a toleration needs a key, or operator: Exists")
		case t.Value != "" && t.Operator == "Exists":
			v.refuseKey(at+".value", "a toleration with operator: Exists takes no value")
		case t.TolerationSeconds != nil && t.Effect != "NoExecute":
			v.refuseKey(at+".tolerationSeconds", "tolerationSeconds needs effect: NoExecute")
		case t.TolerationSeconds != nil && *t.TolerationSeconds > 1<<31:
			v.refuse(at+".tolerationSeconds", "tolerationSeconds is too large; leave it out to tolerate for ever")
		}
	}
}

func (v *validator) warnOfUnplaceablePods() {
	offers := v.newNodes()
	for _, w := range v.resolved {
		pasted := w.Path != w.SpecPath
		// A chart often has a DaemonSet for nodes that a cluster lacks. selectors tells of a short form's labels.
		if pasted && w.Kind == manifest.DaemonSet || slices.ContainsFunc(offers, takes(w, pasted)) {
			continue
		}
		const hint = "check cpu, memory, resources, zone and tolerations"
		v.warn(w.Path, "the pods of %q fit no group, so they never run; %s", w.Name, hint)
	}
}

// offer is a new node of one group, type and zone.
type offer struct {
	group, zone string
	labels      map[string]string
	taints      []scenarios.Taint
	resources   corev1.ResourceList
}

func (v *validator) newNodes() (all []*offer) {
	for _, g := range v.sc.AllGroups() {
		for _, s := range nodeshape.Shapes(g) {
			resources := manifest.ResourceList(s.CPU, s.Memory, g.Resources)
			for _, zone := range g.Zones {
				labels := v.cloud.NodeLabels(nodeshape.AsShape(g, s), zone)
				all = append(all, &offer{labels[wellknown.GroupLabel], labels[wellknown.ZoneLabel], labels, g.Taints, resources})
			}
		}
	}
	return all
}

// takes returns the test of whether a node has a place for one of the workload's pods.
func takes(w *manifest.Workload, byEveryLabel bool) func(*offer) bool {
	filter, requests, selector := w.NodeFilter(), w.Requests(), w.Template.Spec.NodeSelector
	group, zone := selector[wellknown.GroupLabel], selector[wellknown.ZoneLabel]
	return func(o *offer) bool {
		if group != "" && group != o.group || zone != "" && zone != o.zone ||
			byEveryLabel && !filter.Selects(o.labels) || !filter.Tolerates(o.taints) {
			return false
		}
		for name, amount := range requests {
			if amount.Cmp(o.resources[name]) > 0 {
				return false
			}
		}
		return true
	}
}
