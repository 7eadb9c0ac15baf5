package world

import (
	"slices"
	"time"
)

// The reasons for which an autoscaler disrupts a node of its own free will.
const (
	Empty         = "Empty"
	Underutilized = "Underutilized"
	Drifted       = "Drifted"
)

// The other reasons for which a NodeClaim is deleted.
const (
	Expired     = "Expired"
	Interrupted = "Interrupted"
	Unhealthy   = "Unhealthy"
	NotLaunched = "NotLaunched"
	NotJoined   = "NotJoined"
	// Deleted is for one that somebody else deleted, itself or through its Node or its pool.
	Deleted = "Deleted"
)

// NodeClaim is the autoscaler's record of one node of a pool, from before its launch until after its end.
type NodeClaim struct {
	Name    string
	Group   *Group
	Created time.Duration
	// Template is its pool's when it was made.
	Template string
	NodeClaimState
	// DisruptedAt is when Disruption was set, and DeletedAt when Deleting was.
	DisruptedAt, DeletedAt time.Duration
	// Deadline is when its drain is to be cut short, or Never.
	Deadline time.Duration
	// Why is the reason for its deletion.
	Why     string
	Removed bool
}

// NodeClaimState is what a claim's object says.
type NodeClaimState struct {
	// Server is nil until it is launched.
	Server                         *Server
	Initialized, Drifted, Deleting bool
	// Disruption is the reason, while the autoscaler has chosen it of its own free will.
	Disruption string
	// ExpireAfter and Grace are lengths, and ForcedAt is when it says that it will cut the drain short.
	// Each may be Never.
	ExpireAfter, Grace, ForcedAt time.Duration
}

// Leaving reports whether there is a claim, and it is chosen or deleted.
func (c *NodeClaim) Leaving() bool { return c != nil && (c.Disruption != "" || c.Deleting) }

// Voluntary reports whether the autoscaler deleted the claim of its own free will.
func (c *NodeClaim) Voluntary() bool { return c.Deleting && c.Why == c.Disruption }

// AddNodeClaim records a new claim.
func (w *World) AddNodeClaim(g *Group, name string, created time.Duration) *NodeClaim {
	c := &NodeClaim{Name: name, Group: g, Created: created, Template: g.Pool.Template, Deadline: Never}
	c.ExpireAfter, c.Grace, c.ForcedAt = Never, Never, Never
	g.NodeClaims = append(g.NodeClaims, c)
	w.Emit(Change{Kind: NodeClaimCreated, Group: g, NodeClaim: c})
	return c
}

// EditNodeClaim applies a write to a claim.
func (w *World) EditNodeClaim(c *NodeClaim, now NodeClaimState) {
	was := c.NodeClaimState
	c.NodeClaimState = now
	emit := func(kind Kind) { w.Emit(Change{Kind: kind, Group: c.Group, NodeClaim: c}) }
	if s := now.Server; s != nil {
		s.NodeClaim = c
		// Only a node that is out of order may be forced before its grace is over.
		if !s.State.Working {
			c.Deadline = min(c.Deadline, now.ForcedAt)
		}
	}
	switch {
	case now.Deleting && !was.Deleting:
		c.DeletedAt, c.Why = w.now, w.whyDeleted(c)
		c.Deadline = min(c.Deadline, w.now+min(now.Grace, Never-w.now))
		c.Group.Disruptions[c.Why]++
		emit(NodeClaimDeleted)
	case now.Disruption != "" && was.Disruption == "" && !now.Deleting:
		c.DisruptedAt = w.now
		emit(NodeClaimDisrupted)
	case now.Server != was.Server && now.Server != nil:
		emit(NodeClaimLaunched)
	case now != was:
		emit(NodeClaimChanged)
	}
}

func (w *World) whyDeleted(c *NodeClaim) string {
	switch s := c.Server; {
	case w.cause.Actor != Autoscaler || w.ByOutsider(c.Group):
		return Deleted
	case s == nil:
		return NotLaunched
	case s.Reclaimed || !s.State.Exists:
		return Interrupted
	case s.LastNode == nil:
		return NotJoined
	case s.Node == nil || s.Node.Deleting:
		return Deleted
	case w.now-c.Created >= c.ExpireAfter-time.Second:
		return Expired
	case c.Disruption != "":
		return c.Disruption
	case !s.State.Working:
		return Unhealthy
	}
	return Deleted
}

// RemoveNodeClaim records that a claim's object has gone.
func (w *World) RemoveNodeClaim(c *NodeClaim) {
	deleted := c.NodeClaimState
	deleted.Deleting = true
	w.EditNodeClaim(c, deleted)
	g := c.Group
	c.Removed = true
	g.NodeClaims = slices.DeleteFunc(slices.Clone(g.NodeClaims), func(other *NodeClaim) bool { return other == c })
	w.Emit(Change{Kind: NodeClaimRemoved, Group: g, NodeClaim: c})
}
