package scenariofile

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

const wordRule = `at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`

func (v *validator) cluster() {
	v.groups, v.workloads = map[string]*scenarios.Group{}, map[string]*scenarios.Workload{}
	for i := range v.sc.Groups {
		v.group(index("groups", i), &v.sc.Groups[i])
	}
	for i, step := range v.sc.Timeline {
		if step.CreateGroup != nil {
			v.group(index("timeline", i)+".createGroup", step.CreateGroup)
		}
	}
	slices.Sort(v.zones)
	v.zones = slices.Compact(v.zones)
	for i := range v.sc.Workloads {
		v.workload(index("workloads", i), &v.sc.Workloads[i])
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

	v.labels(path+".labels", g.Labels)
	v.offers(path, g)
	for i, taint := range g.Taints {
		at := index(path+".taints", i)
		if taint.Key != "" {
			v.labelKey(at+".key", taint.Key)
		}
		if taint.Value != "" {
			v.word(at+".value", "the taint value", taint.Value)
		}
	}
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
	if v.groups[name] == nil && v.has(path) && len(v.sc.Groups) > 0 {
		v.refuse(path, "unknown group %s; %s", prose.Quote(name), v.suggest(name, v.groupNames))
	}
}

func (v *validator) zoneName(path, name string) {
	if _, ok := slices.BinarySearch(v.zones, name); !ok && v.has(path) && len(v.sc.Groups) > 0 {
		v.refuse(path, "no group is in the zone %s; %s", prose.Quote(name), v.suggest(name, v.zones))
	}
}

func (v *validator) workload(path string, w *scenarios.Workload) {
	v.word(path+".name", "the workload name", w.Name)
	if v.workloads[w.Name] != nil && w.Name != "" {
		v.refuse(path+".name", "there is already a workload named %q", w.Name)
	}
	v.workloads[w.Name] = w
	v.groupName(path+".group", w.Group)
	v.zoneName(path+".zone", w.Zone)
	v.placement(path, w)
	if w.DaemonSet {
		for _, key := range []string{"replicas", "runFor", "minAvailable", "spread", "startOn"} {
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
	groups := v.sc.AllGroups()
	for i, w := range v.sc.Workloads {
		if !slices.ContainsFunc(groups, func(g scenarios.Group) bool { return fits(w, g) }) {
			v.warn(
				index("workloads", i),
				"the pods of %q fit no group, so they never run; check cpu, memory, resources, zone and tolerations",
				w.Name,
			)
		}
	}
}

func fits(w scenarios.Workload, g scenarios.Group) bool {
	if w.CPU > g.CPU || w.Memory > g.Memory || w.Group != "" && w.Group != g.Name ||
		w.Zone != "" && !slices.Contains(g.Zones, w.Zone) {
		return false
	}
	for name, amount := range w.Resources {
		if amount > g.Resources[name] {
			return false
		}
	}
	for _, taint := range g.Taints {
		tolerated := slices.ContainsFunc(w.Tolerations, func(t scenarios.Toleration) bool { return t.Tolerates(taint) })
		if !tolerated && taint.Effect != "PreferNoSchedule" {
			return false
		}
	}
	return true
}
