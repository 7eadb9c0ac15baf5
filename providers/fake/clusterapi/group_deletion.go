package clusterapi

import (
	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// finalizerOf is what each kind's controller holds its objects with.
var finalizerOf = map[string]string{
	scenarios.MachineDeployment:          apiGroup + "/machinedeployment",
	scenarios.MachineSet:                 apiGroup + "/machineset",
	scenarios.MachinePool:                "machinepool." + apiGroup,
	scenarios.MachinePoolWithoutMachines: "machinepool." + apiGroup,
}

func (c *backend) finalizers(kind string) []string {
	if !c.model.Bool(groupFinalizer) {
		return nil
	}
	return []string{finalizerOf[kind]}
}

// DeleteGroup deletes the group's objects and its Machines.
func (c *backend) DeleteGroup(wg *world.Group) {
	g := c.groups[wg.Name]
	c.world.DeleteGroup(wg)
	if c.model.Bool(groupFinalizer) && len(g.members) > 0 {
		markDeleted := func(o *scalable) { apiserver.MarkDeleted(o, c.world.Timestamp(c.world.Now())) }
		g.store.Edit(Namespace, g.Name, markDeleted)
		for _, set := range g.sets {
			c.sets.Edit(Namespace, set.name, markDeleted)
		}
	} else {
		g.removeObjects()
	}
	for _, m := range g.members {
		m.delete(false)
	}
	g.finishRollout()
}

func (g *group) removeObjects() {
	c := g.cloud
	g.store.Remove(Namespace, g.Name)
	c.templates.Remove(Namespace, g.Name)
	c.providerPools.Remove(Namespace, g.Name)
	for _, set := range g.sets {
		c.sets.Remove(Namespace, set.name)
	}
}
