package aws

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// poolOverrides returns those of a pool's fleet that EC2 has on offer, or its refusal.
func (c *backend) poolOverrides(f *fleet) (all []*fleetOverride, refusal *gateway.Response) {
	class := c.world.Manifests.NodeClass(f.tags[karpenter.ClassLabel])
	if class == nil {
		return nil, &gateway.Response{Unknown: errors.New("the fleet is not tagged with one of the scenario's classes")}
	}
	subnets := c.subnetsOf(class)
	for _, asked := range f.overrides {
		o, t := *asked, findType(c.types(), asked.InstanceType)
		o.template, o.shape = c.template(o.TemplateName, o.Template), c.shapeFor(f.pool, class, t, f.spot)
		if o.template == nil {
			return nil, new(f.noSuchTemplate(o.TemplateName))
		}
		if n := slices.IndexFunc(subnets, func(s subnet) bool { return s.ID == o.Subnet }); n >= 0 && o.shape != nil {
			o.Template, o.Image = o.template.ID, cmp.Or(o.Image, o.template.image)
			o.Zone, o.zone, o.price = subnets[n].Zone, subnets[n].zone, t.price(f.spot)
			all = append(all, &o)
		}
	}
	return all, nil
}

// agentTime is how long after Ready a start-up taint goes, unless the pool's group says.
const agentTime = 30 * time.Second

func (c *backend) launchInPool(f *fleet, o *fleetOverride) *instance {
	id, kubelet := c.identity(f.group, o.zone, o.shape.Index), o.template.kubelet
	startupTaints := taintsOf(f.pool.object.Spec.Template.Spec.StartupTaints)
	if kubelet.labels == nil {
		// Custom user data is the user's own, and must register the node with these.
		unregistered := scenarios.Taint{Key: karpenter.UnregisteredTaint, Effect: world.NoExecute}
		kubelet.taints = slices.Concat(startupTaints, []scenarios.Taint{unregistered})
	}
	id.Taints, id.Labels = kubelet.taints, map[string]string{wellknown.ZoneLabel: o.Zone}
	for _, key := range []string{
		wellknown.InstanceTypeLabel, corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelTopologyRegion,
	} {
		id.Labels[key] = o.shape.Labels[key]
	}
	maps.Copy(id.Labels, kubelet.labels)
	for _, taint := range startupTaints {
		agent := scenarios.StartupTaint{Taint: taint, For: agentTime}
		for _, stated := range f.pool.Spec.StartupTaints {
			if stated.Key == taint.Key {
				agent.For = stated.For
			}
		}
		id.StartupTaints = append(id.StartupTaints, agent)
	}
	return c.adopt(c.world.LaunchInPool(f.pool.Group, o.zone, id), &instance{
		fleet: true, image: o.Image, subnet: o.Subnet, securityGroups: o.template.securityGroups, tags: maps.Clone(f.tags),
	})
}
