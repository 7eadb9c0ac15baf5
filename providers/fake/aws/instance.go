package aws

import (
	"cmp"
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// instance is one of EC2's, whoever launched it.
type instance struct {
	*world.Server
	image, subnet  string
	securityGroups []string
	tags           map[string]string
	// fleet is set if CreateFleet launched it, and pending until it runs.
	fleet, pending bool
	stoppedAt      time.Duration
	// retires is 0 unless EC2 has scheduled its retirement.
	retires time.Duration

	// group is nil for an instance of a pool.
	group     *autoScalingGroup
	unhealthy bool
	// held is set while a lifecycle hook holds its termination.
	held bool
}

func (c *backend) identity(g *world.Group, zone string, shape int) world.Identity {
	id := fmt.Sprintf("i-0%016x", c.world.Hash("aws/instance/"+g.Name, g.NextIndex))
	return world.Identity{
		ID: id, NodeName: id + ".ec2.internal", ProviderID: "aws:///" + naming.Zone(zone) + "/" + id,
		SystemUUID: c.world.UUID(id), Shape: shape,
	}
}

func (c *backend) adopt(s *world.Server, i *instance) *instance {
	i.Server, i.pending = s, c.world.Started()
	c.instances[s.ID], c.launchOrder = i, append(c.launchOrder, i)
	if i.pending {
		c.world.After(min(c.world.Model.Duration(pendingTime), s.Group.Spec.BootTime), func() { i.pending = false })
	}
	return i
}

func (i *instance) instanceType() string {
	return cmp.Or(i.Shaped().InstanceType, instanceType(i.Group.Spec))
}

type instanceState struct {
	Code int    `xml:"code"`
	Name string `xml:"name"`
}

// state is running for one whose zone is down: only its status checks tell.
func (i *instance) state() instanceState {
	switch {
	case !i.State.Exists:
		return instanceState{48, "terminated"}
	case i.State.Deleting && !i.held:
		return instanceState{32, "shutting-down"}
	case i.pending:
		return instanceState{0, "pending"}
	}
	return instanceState{16, "running"}
}

// visible reports whether EC2 admits to the instance, which may be nil.
func (c *backend) visible(i *instance) bool {
	return i != nil && (!i.fleet || c.world.Now() >= i.Launched+c.world.Model.Duration(fleetVisibleAfter))
}

// terminate ends an instance through EC2, which runs no lifecycle hook of its Auto Scaling group.
func (c *backend) terminate(i *instance) {
	w := c.world
	switch {
	case !i.State.Exists:
	case i.group != nil:
		w.Choose(i.Server)
		w.BeginDelete(i.Server, world.Removal{})
		w.PowerOff(i.Server)
		w.After(i.group.Spec.DeleteTime, func() {
			w.Destroy(i.Server)
			w.Unlist(i.Server)
		})
		i.group.wake()
	case !i.State.Deleting:
		w.Choose(i.Server)
		w.Terminate(i.Server, world.Removal{}, nil)
	}
}

func (c *backend) observeInstances(change *world.Change) {
	if change.Server == nil || c.instances[change.Server.ID] == nil {
		return
	}
	switch i := c.instances[change.Server.ID]; change.Kind {
	case world.ReclaimNoticed:
		if i.retires == 0 {
			c.announce(ec2Source, "EC2 Spot Instance Interruption Warning", detail{InstanceID: i.ID, Action: "terminate"})
		}
	case world.ServerStopped:
		i.stoppedAt = c.world.Now()
	case world.DeletionBegan:
		c.announce(ec2Source, stateChangeEvent, detail{InstanceID: i.ID, State: "shutting-down"})
	case world.ServerDestroyed:
		c.announce(ec2Source, stateChangeEvent, detail{InstanceID: i.ID, State: "terminated"})
		if i.group == nil {
			c.world.After(0, func() { c.world.Unlist(i.Server) })
		}
	}
}
