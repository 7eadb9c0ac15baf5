package sim

import "github.com/simrun/simrun/internal/world"

// traceFirstServers says what a group starts with, since no launch will. It is no change, so it is not hashed.
func (r *recorder) traceFirstServers(g *world.Group) {
	for _, s := range g.Servers {
		if r.trace != nil && s.Shaped().InstanceType != "" {
			e := r.event(EventChange, world.Cloud, g, s.Name+" starts as "+machineOf(s))
			e.Hashed = false
			r.add(e, false)
		}
	}
}
