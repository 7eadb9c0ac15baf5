package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/scenarios"
)

var (
	// connecting matches the flags that lead to a real cluster, its logs and its ports.
	connecting = regexp.MustCompile(
		`^(cloud-provider|cloud-config|clusterapi-cloud-config.*|cluster-name|kubeconfig|kubernetes|address|v|vmodule|stderrthreshold|(also)?log.*|leader-elect.*|aws-use-static-instance-list|nodegroups)$`,
	)
)

// configure carries over the autoscaler's settings. It reports whether they list all of its groups.
func (im *importer) configure(p *program, sc *scenarios.Scenario) (listed bool) {
	if p.unread {
		im.notes.add("the autoscaler's flags were not found in the script that starts it; add them to args")
	}
	sc.Autoscaler.LivenessProbe = p.probe
	for _, name := range p.variables {
		im.notes.add("the autoscaler's environment is not copied; add under env what it needs", name)
	}
	// The status is cluster-autoscaler's, and says nothing of what Escalator manages.
	if p.kind != scenarios.KindEscalator {
		for _, entry := range statusEntry.FindAllStringSubmatch(im.status, -1) {
			im.bound(entry[1], entry[2], entry[3])
			listed = true
		}
	}
	settings := kept.SettingsOf(sc)
	for _, f := range p.flags {
		switch parts := strings.SplitN(f.value, ":", 3); {
		case connecting.MatchString(f.name):
		case strings.Contains(f.value, "$"):
			im.notes.add("flags that take a value from the environment are dropped", "--"+f.name)
		case !settings.Shows(f.name, f.value):
			im.notes.add("flags that may hold a secret or an address are dropped", "--"+f.name)
		case f.name == "nodes" && len(parts) == 3:
			im.bound(parts[2], parts[0], parts[1])
			listed = listed || p.value("node-group-auto-discovery") == ""
		case f.name == "node-group-auto-discovery" && im.wantedTags(f.value) == nil:
			im.notes.add("--node-group-auto-discovery is dropped, and simrun names the managed groups")
		case f.name == "expander":
			f.value = im.expanders(f.value, p, sc)
			if f.value != "" {
				sc.Autoscaler.Args = append(sc.Autoscaler.Args, f.String())
			}
		default:
			sc.Autoscaler.Args = append(sc.Autoscaler.Args, f.String())
		}
	}
	return listed
}

// expanders returns those of a list that can run, and adds the priority expander's ConfigMap.
func (im *importer) expanders(list string, p *program, sc *scenarios.Scenario) string {
	runnable := slices.DeleteFunc(strings.Split(list, ","), func(name string) bool {
		lost := name == "grpc" || name == "priority" && im.priorities == ""
		if lost {
			im.notes.add("expanders that need a server, or a ConfigMap that was not given, are dropped", name)
		}
		return lost
	})
	if !slices.Contains(runnable, "priority") || len(sc.Objects) > 0 {
		return strings.Join(runnable, ",")
	}
	sc.Objects = []scenarios.Object{{
		APIVersion: "v1", Kind: "ConfigMap", Data: map[string]string{"priorities": im.priorities},
		Metadata: scenarios.ObjectMeta{Name: priorityConfigMap, Namespace: "kube-system"},
	}}
	if namespace := p.value("namespace"); namespace != "" && !strings.Contains(namespace, "$") {
		sc.Objects[0].Metadata.Namespace = namespace
	}
	var priorities map[string][]string
	_ = yaml.Unmarshal([]byte(im.priorities), &priorities) // Loading the scenario reports a malformed one.
	for _, patterns := range priorities {
		for _, pattern := range patterns {
			r, err := regexp.Compile(pattern)
			if err == nil && !slices.ContainsFunc(im.groups, func(g *group) bool { return r.MatchString(g.Name) }) {
				im.notes.add("priority patterns match no group under its name here; correct them", pattern)
			}
		}
	}
	return strings.Join(runnable, ",")
}

// wantedTags returns the tags that a discovery flag looks for, or nil if groups here cannot be given them.
func (im *importer) wantedTags(value string) map[string][]string {
	discovery := im.cloud.Provider.Discovery
	if !discovery.AnyTag {
		return nil
	}
	selector, err := discovery.Read(value)
	if err != nil {
		return nil
	}
	return selector.Tags
}

// tagForDiscovery gives the managed groups the tags that the flags look for.
func (im *importer) tagForDiscovery(args []string) {
	tags := map[string]string{}
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--node-group-auto-discovery="); ok {
			for key, values := range im.wantedTags(value) {
				tags[key] = cmp.Or(cmp.Or(values...), "true")
			}
		}
	}
	for _, g := range im.groups {
		if g.Managed {
			g.CloudTags = labels.Merge(tags, g.CloudTags)
		}
	}
}

// heedDiscovery leaves unmanaged the Auto Scaling groups that lack the tags which the autoscaler looks for.
func (im *importer) heedDiscovery(args []string) {
	var wanted []map[string][]string
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--node-group-auto-discovery="); ok {
			wanted = append(wanted, im.wantedTags(value))
		}
	}
	if im.program.kind == "" {
		wanted = append(wanted, map[string][]string{autoscalerTag + "enabled": nil})
	}
	for _, g := range im.groups {
		finds := func(tags map[string][]string) bool {
			return !slices.ContainsFunc(sortedKeys(tags), func(key string) bool {
				has := slices.ContainsFunc(g.asg.Tags, func(t struct{ Key, Value string }) bool { return t.Key == key })
				return !has || len(tags[key]) > 0 && !slices.Contains(tags[key], g.asg.tag(key))
			})
		}
		if g.asg != nil && g.Managed && len(wanted) > 0 && im.program.value("nodes") == "" &&
			!slices.ContainsFunc(wanted, finds) {
			g.Managed = false
			im.notes.add("groups that lack the tags for discovery are unmanaged", g.Name)
		}
	}
}

// configureEscalator points each entry of its config at the group whose nodes have the entry's label.
func (im *importer) configureEscalator(sc *scenarios.Scenario) {
	sc.Autoscaler.Kind, sc.Autoscaler.Config = scenarios.KindEscalator, im.escalator
	if im.escalator == nil {
		im.notes.add("Escalator's config was not given, so it has simrun's defaults")
		return
	}
	for i := range im.escalator.NodeGroups {
		entry := &im.escalator.NodeGroups[i]
		at := slices.IndexFunc(im.groups, func(g *group) bool { return g.origin == entry.Name && g.Managed })
		if at < 0 {
			g := newGroup(entry.Name, true)
			g.Name = im.groupNames.take(entry.Name)
			if entry.LabelKey != "" {
				g.Labels[entry.LabelKey] = entry.LabelValue
			}
			at, im.groups = len(im.groups), append(im.groups, g)
			im.notes.add("groups that have no node get the default cpu and memory; correct them", g.Name)
		}
		g := im.groups[at]
		entry.Name, entry.CloudProviderGroupName = g.Name, ""
		if entry.MaxNodes > 0 {
			im.setBounds(g, entry.MinNodes, entry.MaxNodes)
		}
	}
}
