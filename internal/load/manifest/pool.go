package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/wellknown"
)

// addPool fits a NodePool to the simulated region, and labels its nodes as those of a group.
func (c *Cluster) addPool(path string, p *karpenter.NodePool) {
	template := &p.Spec.Template
	template.Metadata.Labels = labels.Merge(template.Metadata.Labels, labels.Set{wellknown.GroupLabel: p.Name})
	if template.Spec.NodeClassRef == (karpenter.ClassRef{}) {
		template.Spec.NodeClassRef = karpenter.ClassNamed("default")
	} else {
		c.checkClassName(path+".spec.template.spec.nodeClassRef.name", template.Spec.NodeClassRef.Name)
	}
	if ref := template.Spec.NodeClassRef; ref.Kind != karpenter.ClassKind && ref.Kind != "" {
		c.refuse(path+".spec.template.spec.nodeClassRef.kind", "a NodePool needs an EC2NodeClass here, not %s", ref.Kind)
	}
	template.Spec.Requirements = c.fitRequirements(template.Spec.Requirements)
	for i, b := range p.Spec.Disruption.Budgets {
		if _, err := b.Active(wellknown.Epoch); err != nil {
			c.refuse(fmt.Sprintf("%s.spec.disruption.budgets[%d]", path, i), "%v", err)
		}
	}
	c.Pools = append(c.Pools, p)
}

// zoneIDPrefix matches the region in the id of a zone.
var zoneIDPrefix = regexp.MustCompile(`^[a-z]+\d+-az`)

// fitRequirements restates requirements in the zones of the simulated region.
func (c *Cluster) fitRequirements(written []karpenter.Requirement) []karpenter.Requirement {
	requirements := []karpenter.Requirement{}
	for _, r := range written {
		fitted := corev1.NodeSelectorRequirement{Key: r.Key, Values: r.Values}
		c.fitRequirement(&fitted)
		for i := 0; r.Key == karpenter.ZoneIDLabel && i < len(r.Values); i++ {
			r.Values[i] = zoneIDPrefix.ReplaceAllString(r.Values[i], "use1-az")
		}
		if fitted.Operator == "" {
			r.Key = fitted.Key
			requirements = append(requirements, r)
		}
	}
	return requirements
}

func (c *Cluster) addOverlay(path string, o *karpenter.NodeOverlay) {
	o.Spec.Requirements = c.fitRequirements(o.Spec.Requirements)
	if slices.ContainsFunc(o.Spec.Requirements, karpenter.Requirement.OfZone) {
		c.refuse(path+".spec.requirements", "an overlay for only some zones is not modelled; leave out that requirement")
	}
	if !karpenter.Gate(karpenter.EntryOf(c.scenario), karpenter.OverlayKind) {
		c.warn(path, "Karpenter ignores the overlay %s unless its env has FEATURE_GATES: NodeOverlay=true", o.Name)
	}
	c.Overlays = append(c.Overlays, o)
}

// addClass gives a class what it lacks of the default one.
func (c *Cluster) addClass(path string, class *karpenter.EC2NodeClass) {
	spec, usual := &class.Spec, karpenter.DefaultClass("").Spec
	for _, terms := range []struct {
		given *[]karpenter.Term
		usual []karpenter.Term
	}{{&spec.Subnets, usual.Subnets}, {&spec.SecurityGroups, usual.SecurityGroups}, {&spec.Images, usual.Images}} {
		if len(*terms.given) == 0 {
			*terms.given = terms.usual
		}
	}
	if spec.Role == "" && spec.InstanceProfile == "" {
		spec.Role = usual.Role
	}
	switch alias := spec.Images[0].Alias; {
	case strings.HasPrefix(strings.ToLower(spec.AMIFamily+alias), "windows"):
		c.refuse(path+".spec", "Windows nodes are not modelled; leave out this class and its pools")
	case alias == "" && spec.AMIFamily == "":
		c.refuse(path+".spec", "an EC2NodeClass needs amiFamily, unless it selects its images by an alias")
	}
	c.NodeClasses = append(c.NodeClasses, class)
}

// checkClassName lets a scenario leave out all of its classes, but not some.
func (c *Cluster) checkClassName(path, name string) {
	var pasted []string
	for _, o := range c.scenario.Objects {
		if o.Kind == karpenter.ClassKind {
			pasted = append(pasted, o.Metadata.Name)
		}
	}
	if len(pasted) > 0 && !slices.Contains(pasted, name) {
		c.refuse(path, "there is no EC2NodeClass %s in objects; %s", prose.Quote(name), prose.Suggest(name, pasted))
	}
}

func (c *Cluster) supplyClasses() {
	for _, p := range c.Pools {
		if name := p.Spec.Template.Spec.NodeClassRef.Name; c.NodeClass(name) == nil {
			c.NodeClasses = append(c.NodeClasses, karpenter.DefaultClass(name))
		}
	}
}

// Pool returns the NodePool of that name, or nil.
func (c *Cluster) Pool(name string) *karpenter.NodePool {
	if i := slices.IndexFunc(c.Pools, func(p *karpenter.NodePool) bool { return p.Name == name }); i >= 0 {
		return c.Pools[i]
	}
	return nil
}

// NodeClass returns the EC2NodeClass of that name, or nil.
func (c *Cluster) NodeClass(name string) *karpenter.EC2NodeClass {
	if i := slices.IndexFunc(c.NodeClasses, func(n *karpenter.EC2NodeClass) bool { return n.Name == name }); i >= 0 {
		return c.NodeClasses[i]
	}
	return nil
}
