package gce

import (
	"cmp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/world"
)

// mig is a zonal managed instance group.
type mig struct {
	*world.Group
	w  *world.World
	id uint64
	// zone is the cloud's name for it.
	zone     string
	baseName string
	machine  machine
	// instances is in order of creation. Those that are not being deleted number Target.
	instances []*instance
	// listedTarget is Target as lists show it.
	listedTarget int
}

func (m *mig) template() string { return m.baseName + "-tmpl" }

func (c *backend) CreateGroup(g *world.Group) {
	serial := len(c.byGroup)
	m := &mig{
		Group:        g,
		w:            c.w,
		id:           c.numericID("gce/mig", serial),
		zone:         c.w.CloudZone(g.Spec.Zones[0]),
		machine:      machineOf(c.w.Scenario, g.Spec),
		listedTarget: g.Target,
		// Clients match an instance to its group by prefix, so no base name may start with another.
		baseName: strings.TrimRight(g.Name[:min(len(g.Name), 40)], "-") + "-" + c.suffix("gce/base", serial, 7),
	}
	c.addMIG(m)
	for range g.Target {
		in := c.addInstance(m, c.inventName(m))
		in.listed = true
		if g.First {
			c.adopt(in, c.w.AddFirstServer(g, g.Spec.Zones[0], c.identity(in)))
			in.action, in.stage = actionNone, ""
		} else {
			c.launch(in)
		}
	}
}

func (c *backend) Resize(g *world.Group, size, _, _ int) { c.resizeTo(c.byGroup[g], size) }

// Detach is abandonInstances. The VM keeps its name and its metadata.
func (c *backend) Detach(s *world.Server) {
	in := c.byServer[s]
	m := in.mig
	in.step.Stop()
	in.repair.Stop()
	in.action, in.stage = actionNone, ""
	delete(c.byServer, s)
	m.instances = slices.DeleteFunc(m.instances, func(other *instance) bool { return other == in })
	c.abandoned = append(c.abandoned, in)
	c.w.Detach(s, m.Target-1)
	c.setTarget(m, m.Target)
	c.notify(in, 0)
}

func (c *backend) DeleteGroup(g *world.Group) {
	m := c.byGroup[g]
	c.w.DeleteGroup(g)
	m.listedTarget = 0
	for _, in := range m.live() {
		c.remove(in)
	}
	c.dropIfDeleted(m)
}

func (c *backend) dropIfDeleted(m *mig) {
	if m.Deleted && len(m.instances) == 0 {
		c.migs = slices.DeleteFunc(c.migs, func(other *mig) bool { return other == m })
	}
}

// Rollout is a rolling replace that recreates one VM at a time, and gives each its time to boot.
func (c *backend) Rollout(g *world.Group, done func()) {
	cloud.ReplaceInTurn(g, done, func(s *world.Server, next func()) {
		in := c.byServer[s]
		in.onBooted = append(in.onBooted, next)
		c.w.As(world.Cause{}, func() { c.recreate(in) })
	})
}

// live returns the instances that count towards the target.
func (m *mig) live() []*instance {
	return slices.DeleteFunc(slices.Clone(m.instances), func(in *instance) bool { return in.action == actionDeleting })
}

// publish makes a change visible in lists.
func (c *backend) publish(change func()) {
	if lag := c.model.Duration(listLag); lag > 0 {
		c.w.After(c.model.Duration(operationTime)+lag, change)
	} else {
		change()
	}
}

func (c *backend) setTarget(m *mig, target int) {
	c.w.SetTarget(m.Group, target)
	c.publish(func() {
		if !m.Deleted {
			m.listedTarget = target
		}
	})
}

func (c *backend) create(m *mig, name string) {
	in := c.addInstance(m, name)
	c.publish(func() { in.listed = true })
	c.launch(in)
}

func (c *backend) resizeTo(m *mig, size int) {
	from := m.Target
	c.setTarget(m, size)
	for range size - from {
		c.create(m, c.inventName(m))
	}
	if size < from {
		for _, in := range c.inOrderOfRemoval(m)[:from-size] {
			c.remove(in)
		}
	}
}

// inOrderOfRemoval knows nothing of Kubernetes: a VM that runs but never joined is as good as any.
func (c *backend) inOrderOfRemoval(m *mig) []*instance {
	live := m.live()
	world.Arrange(c.w, live, c.model.Choice(resizeOrder), "gce/resize/"+m.Name)
	progress := func(in *instance) int {
		switch {
		case !in.exists() || in.server.State.Deleting:
			return 0
		case in.status() != statusRunning:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(live, func(a, b *instance) int { return cmp.Compare(progress(a), progress(b)) })
	return live
}
