package manifest

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/wellknown"
)

// addPool fits a NodePool to the simulated region, and labels its nodes as those of a group.
func (c *Cluster) addPool(path string, p *karpenter.NodePool) {
	template := &p.Spec.Template
	template.Metadata.Labels = labels.Merge(template.Metadata.Labels, labels.Set{wellknown.GroupLabel: p.Name})
	if template.Spec.NodeClassRef == (karpenter.ClassRef{}) {
		template.Spec.NodeClassRef = karpenter.ClassNamed("default")
	}
	if ref := template.Spec.NodeClassRef; ref.Kind != karpenter.ClassKind && ref.Kind != "" {
		c.refuse(path+".spec.template.spec.nodeClassRef.kind", "a NodePool needs an EC2NodeClass here, not %s", ref.Kind)
	}
	requirements := []karpenter.Requirement{}
	for _, r := range template.Spec.Requirements {
		fitted := corev1.NodeSelectorRequirement{Key: r.Key, Values: r.Values}
		c.fitRequirement(&fitted)
		if fitted.Operator == "" {
			r.Key = fitted.Key
			requirements = append(requirements, r)
		}
	}
	template.Spec.Requirements = requirements
	for i, b := range p.Spec.Disruption.Budgets {
		if _, err := b.Active(wellknown.Epoch); err != nil {
			c.refuse(fmt.Sprintf("%s.spec.disruption.budgets[%d]", path, i), "%v", err)
		}
	}
	c.Pools = append(c.Pools, p)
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
