package goals

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
)

var nodesRenew = goal{
	Goal: catalog.Goal{
		Name:     "nodes-renew",
		Promise:  "A node that has drifted, has expired or is being drained goes in time.",
		Settings: []string{"within"},
		OfGroups: true,
	},
	within: time.Hour,
	start:  watchRenewal,
}

// renewal follows the nodes of a group that are to go.
type renewal struct {
	*spell
	// due wait for their turn, and draining have had it. A queue that moves is not held, and moved is when it last did.
	due, draining queue[*world.Server]
	moved         time.Duration
	// refused holds the closed nodes from which an eviction has been refused.
	refused map[*world.Server]bool
	held    *world.Server
}

func watchRenewal(w *watch) {
	of := lazily(w.newRenewal)
	w.Observe(func(c *world.Change) {
		if c.Group == nil || c.Pod != nil && c.Kind != world.PodRemoved || of(c.Group) == nil {
			return
		}
		switch r := of(c.Group); {
		case c.Kind == world.PoolChanged:
			for _, s := range c.Group.Servers {
				r.follow(s)
			}
		case c.Kind == world.EvictionRefused:
			r.refused[c.Node.Server] = true
			r.follow(c.Node.Server)
		case c.Pod != nil:
			r.follow(c.Pod.Node.Server)
		case c.NodeClaim != nil && c.NodeClaim.Server != nil:
			r.follow(c.NodeClaim.Server)
			r.followAtExpiry(c.NodeClaim.Server, c.Kind == world.NodeClaimLaunched)
		case c.Server != nil:
			r.follow(c.Server)
			r.followAtExpiry(c.Server, c.Kind == world.NodeRegistered)
		}
	})
}

func (w *watch) newRenewal(g *world.Group) *renewal {
	r := &renewal{spell: w.newSpell(g.Name), refused: map[*world.Server]bool{}}
	if r.spell == nil {
		return nil
	}
	r.state = func() (time.Duration, bool) {
		due, anyDue := r.due.first()
		due.since = max(due.since, r.moved)
		if draining, anyDraining := r.draining.first(); anyDraining && (!anyDue || draining.since <= due.since) {
			due, anyDue = draining, true
		}
		r.held = due.item
		return due.since, anyDue
	}
	r.tell = func() string { return fmt.Sprintf("%s, which %s, was held", r.held.Name, r.reason(r.held)) }
	r.why = func() string { return sentences(w.whyHeld(r.held, world.Drifted)) }
	return r
}

// expiry is when a server has reached the age that its owner allows, or Never.
func (r *renewal) expiry(s *world.Server) time.Duration {
	if c := s.NodeClaim; c != nil && c.ExpireAfter != world.Never {
		return c.Created + c.ExpireAfter
	} else if age := r.watch.Policy(s.Group).MaxNodeAge; age > 0 && s.LastNode != nil {
		return s.LastNode.Created + age
	}
	return world.Never
}

func (r *renewal) followAtExpiry(s *world.Server, isNew bool) {
	if at := r.expiry(s); isNew && at < r.watch.Scenario.Duration {
		r.watch.After(at-r.watch.Now(), func() { r.follow(s) })
	}
}

// reason says why a server is to go, or returns "".
func (r *renewal) reason(s *world.Server) string {
	switch c := s.NodeClaim; {
	case !s.State.Exists || s.LastNode == nil || s.Detached:
		return ""
	case c != nil && r.watch.HasDrifted(c):
		return "had drifted"
	case r.watch.Now() >= r.expiry(s):
		return "had expired"
	case r.refused[s] || c != nil && c.Deleting:
		return "was being drained"
	case s.State.Deleting:
		return "was being deleted"
	}
	return ""
}

func (r *renewal) follow(s *world.Server) {
	if r.refused[s] && (s.Node == nil || !s.State.Cordoned && !s.State.Marked || isEmpty(s.Node)) {
		delete(r.refused, s)
	}
	now, toGo := r.watch.Now(), r.reason(s) != ""
	draining := toGo && (r.refused[s] || s.State.Deleting || s.NodeClaim != nil && s.NodeClaim.Deleting)
	if first, waits := r.due.first(); waits && (draining || !toGo) && r.due.entered(s) == first.since {
		r.moved = now
	}
	changed := r.due.set(s, toGo && !draining, now)
	if r.draining.set(s, draining, now) || changed {
		r.stir()
	}
}

// isEmpty reports whether a node has no pod but DaemonSets'.
func isEmpty(n *world.Node) bool {
	return !slices.ContainsFunc(n.Pods, func(p *world.Pod) bool { return !p.Workload.Daemon() && !p.Finished })
}
