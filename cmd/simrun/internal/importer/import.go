// Package importer writes a scenario from what kubectl and the cloud say of a real cluster.
package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// Options say what a dump may not.
type Options struct {
	// Cloud is empty to go by the nodes.
	Cloud string
	// GroupLabels name a node's group, ahead of the usual ones.
	GroupLabels []string
}

// Imported is a scenario, and what of the cluster it lacks.
type Imported struct {
	Scenario *scenarios.Scenario
	Notes    []string
	// Workloads counts the scenario's.
	Workloads int
}

type importer struct {
	*Dump
	Options
	cloud      catalog.Cloud
	groups     []*group
	groupOf    map[string]*group
	groupNames names
	program    *program
	// resources names the extended ones that pods request, and podKeys the labels that something selects pods by.
	resources []string
	podKeys   map[string]bool
	// byGroupLabel is set once some workload selects groups by name.
	byGroupLabel bool
}

// Import makes a scenario of what has been read. Call it once.
func (d *Dump) Import(opts Options) (*Imported, error) {
	im := &importer{Dump: d, Options: opts, groupOf: map[string]*group{}, groupNames: names{}}
	if len(d.nodes) == 0 && d.escalator == nil {
		return nil, errors.New("there is no Node in the input; add the output of kubectl get nodes,pods,pdb -A -o yaml")
	}
	p := cmp.Or(d.deployed, d.running, &program{})
	if d.escalator != nil && p.kind != scenarios.KindEscalator {
		if p.kind != "" {
			d.notes.add("a scenario has one autoscaler, and Escalator's config was given, so cluster-autoscaler is left out")
		}
		p = &program{kind: scenarios.KindEscalator}
	}
	im.program, im.Cloud = p, cmp.Or(im.Cloud, d.guessCloud(p))
	if im.Cloud == "" {
		return nil, errors.New("the nodes do not tell which cloud to simulate; give --cloud")
	}
	im.cloud = registry.Profile(im.Cloud)
	sc := &scenarios.Scenario{
		Cloud:      im.Cloud,
		Seed:       1,
		Duration:   2 * time.Hour,
		Autoscaler: scenarios.Autoscaler{Kind: scenarios.KindReference, Loop: true},
	}
	im.surveyPods()
	im.findGroups()
	im.readASGs()
	im.readScalables()
	switch {
	case len(d.pools) > 0:
	case p.kind == scenarios.KindEscalator:
		im.configureEscalator(sc)
	case p.kind == "":
		d.notes.add("no autoscaler was found, so its flags are the defaults")
	}
	if len(d.pools) == 0 {
		im.finishBounds(im.configure(p, sc))
		im.heedDiscovery(sc.Autoscaler.Args)
	}
	if len(d.pools) == 0 && !slices.ContainsFunc(im.groups, func(g *group) bool { return g.Managed }) {
		return nil, errors.New(
			"no node is in a group that an autoscaler manages; name the label that tells a node's group with --group-label",
		)
	}
	im.tagForDiscovery(sc.Autoscaler.Args)
	for _, o := range slices.Concat(im.findWorkloads(), im.findBudgets(), im.findStorage(), im.findNamespaces()) {
		sc.Objects = append(sc.Objects, manifest.ObjectOf(o))
	}
	handled := slices.ContainsFunc(sortedKeys(d.pods), func(key string) bool {
		return strings.Contains(d.pods[key].owner, "termination-handler")
	})
	for _, g := range im.groups {
		g.TerminationHandler = handled && g.Spot
		// EKS drains the nodes of its own groups, which a dump of nodes shows only by their label.
		if name := g.Labels["eks.amazonaws.com/nodegroup"]; name != "" && im.cloud.ManagedTags != nil {
			g.CloudTags = labels.Merge(im.cloud.ManagedTags(name), g.CloudTags)
		}
		if g.Template != nil && im.byGroupLabel {
			g.Template.Labels[wellknown.GroupLabel] = g.Name
		}
		g.Max = max(g.Max, g.Size)
		im.price(g)
		sc.Groups = append(sc.Groups, g.Group)
	}
	if len(d.pools) > 0 {
		im.configureKarpenter(sc)
	}
	im.keepRoles(sc)
	im.keepNodes(sc)
	im.rehearse(sc)
	d.notes.add("boot times, the times that pods take to be ready, and prices are in no dump; set bootTime, " +
		manifest.StartTimeAnnotation + " and price")
	return &Imported{sc, d.notes.lines(), len(d.pods)}, nil
}

// guessCloud goes by whom the autoscaler talks to, which under Cluster API is not the nodes' provider.
func (d *Dump) guessCloud(p *program) (name string) {
	cat := registry.Catalog()
	if given := p.value("cloud-provider"); slices.Contains(cat.CloudNames(), given) {
		return given
	}
	if p.kind == scenarios.KindEscalator {
		return scenarios.AWS
	}
	for _, key := range sortedKeys(d.nodes) {
		n := d.nodes[key]
		scheme, _, _ := strings.Cut(n.Spec.ProviderID, ":")
		for _, c := range cat.Clouds {
			if n.Annotations[ownerName] != "" && slices.Contains(c.Kinds, scenarios.MachineSet) {
				return c.Name
			}
			if name == "" && scheme != "" && scheme == c.ProviderIDScheme {
				name = c.Name
			}
		}
	}
	return name
}

// YAML returns the scenario's file, with the notes as comments.
func (i *Imported) YAML() ([]byte, error) {
	body, err := scenariofile.Marshal(i.Scenario)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	file.WriteString("# Imported by simrun init. How it differs from the cluster:\n")
	// YAML also ends a line, and so a comment, at these two.
	oneLine := strings.NewReplacer("\u2028", " ", "\u2029", " ")
	for _, note := range i.Notes {
		fmt.Fprintf(&file, "#  - %s\n", oneLine.Replace(prose.Printable(note)))
	}
	file.Write(body)
	if len(i.Scenario.Timeline) > 0 {
		file.WriteString(`# Add what goes wrong to the timeline. "simrun list verbs" has every verb.` + "\n")
		return file.Bytes(), nil
	}
	fmt.Fprintf(&file, `# Add what goes wrong. "simrun list verbs" has every verb.
# timeline:
#   - at: 10m
#     zoneOutage: {zone: %q, for: 30m}
`, i.Scenario.Groups[0].Zones[0])
	return file.Bytes(), nil
}
