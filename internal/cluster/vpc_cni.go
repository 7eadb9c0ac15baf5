package cluster

import (
	"github.com/simrun/simrun/internal/world"
)

// The VPC's network plugin gives each pod an address from its node's subnet, where the node itself has one too.
// It keeps no spare ones here.

func (cl *Cluster) startNetwork() {
	if len(cl.Scenario.Subnets) == 0 {
		return
	}
	for _, s := range cl.Scenario.Subnets {
		cl.AddAddresses(s.Zone, 0) // It may be full from the start.
	}
	cl.Observe(func(c *world.Change) {
		switch {
		case c.Kind == world.ServerLaunched:
			cl.AddAddresses(c.Server.Zone, -1)
		case c.Kind == world.ServerDestroyed:
			cl.releaseAddress(c.Server.Zone)
		case c.Kind == world.PodRemoved && c.Pod.Started && !c.Pod.Revision.Template.Spec.HostNetwork:
			cl.releaseAddress(c.Pod.Node.Server.Zone)
		}
	})
}

// takeAddress reports whether a pod can start. The first pods have theirs already.
func (cl *Cluster) takeAddress(p *world.Pod) bool {
	zone := p.Node.Server.Zone
	if p.Started || !cl.Started() || p.Revision.Template.Spec.HostNetwork {
		return true
	}
	if cl.FreeAddresses(zone) == 0 {
		return false
	}
	cl.AddAddresses(zone, -1)
	return true
}

func (cl *Cluster) releaseAddress(zone string) {
	wasFull := cl.FreeAddresses(zone) == 0
	cl.AddAddresses(zone, +1)
	if !wasFull {
		return
	}
	cl.After(0, func() {
		cl.eachNode(func(n *world.Node) {
			for _, p := range n.Pods {
				if n.Server.Zone == zone && n.Server.Kubelet.Heard && !p.Started && !p.Terminating {
					cl.startPod(p)
					cl.touchPod(p, world.PodChanged)
				}
			}
		})
	})
}
