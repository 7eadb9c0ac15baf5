package world

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

// Group is a set of like servers. Its fake keeps it at Target.
type Group struct {
	Name string
	Spec scenarios.Group
	// First is set if it is there before time 0, so that its fake must add its servers with AddFirstServer.
	First bool
	// Created is before time 0 for a First group.
	Created time.Duration
	Deleted bool

	Target, Min, Max int
	// RemovalOrder is set by a cloud that cannot be told which server to remove, and ties a server to
	// its Node by the provider id alone. It is the order in which servers go, such as scenarios.Oldest.
	RemovalOrder string
	// Servers holds, oldest first, those that exist, are still listed or still have a Node.
	Servers []*Server
	Count   Count
	// Capacity is how much of the target its live members fill. Without weights that is their number.
	Capacity int
	Shapes   []*Shape
	// Pool is nil unless the group has no target. NodeClaims holds those of a pool, oldest first.
	Pool       *Pool
	NodeClaims []*NodeClaim
	// Disruptions counts the claims that have been deleted, by the reason.
	Disruptions map[string]int
	// StopsOnReclaim is set if the cloud only powers off a server that it takes back.
	StopsOnReclaim bool
	// HandlesTermination is set if a node is drained on notice of a reclaim.
	HandlesTermination bool
	// NextIndex is the N of its next server.
	NextIndex int
	// Paused is set while its owner has told every controller to leave it alone.
	Paused bool
	// Tender is the program that is meant to manage it, if there are several and one is.
	Tender *Program

	// growth and shrinkage hold the cause of each launch and removal that the cloud still owes.
	growth, shrinkage []Cause
	lastLowered       Cause
	standIns          []*Node
	marks             catalog.Marks
	seen              map[*Program]Sights
}

// Count is a group's servers by state.
type Count struct {
	// Servers are members that exist. Live are members, existing or not, whose deletion has not begun.
	Servers, Live int
	// Ready are working. Schedulable also have no mark and no cordon.
	Ready, Schedulable int
	// Marked have a mark, and their deletion has not begun.
	Marked                int
	Unregistered, Outside int
	// Nodes have a Node, and their deletion has not begun. Unready are those of them that are not Ready.
	Nodes, Unready int
	// Launched and Removed count from time 0.
	Launched, Removed int
}

// Sight is an answer that showed a group.
type Sight struct {
	Ever bool
	// Of is the moment that it showed. Stale is set if a fault made that earlier than its own.
	Of    time.Duration
	Stale bool
	// Boundless is set if it left out the bounds.
	Boundless bool
}

// Sights holds a program's latest sight of a group, and the latest that had its bounds.
type Sights struct{ Group, Bounds Sight }

// AddGroup adds a group at its first size, with no servers yet.
func (w *World) AddGroup(spec scenarios.Group) *Group {
	g := &Group{
		Name:    spec.Name,
		Spec:    spec,
		First:   !w.started,
		Created: w.now,
		Target:  spec.Size,
		Min:     spec.Min,
		Max:     spec.Max,
		seen:    map[*Program]Sights{},
	}
	if w.TenderOf != nil {
		g.Tender = w.TenderOf(spec)
	}
	g.marks, g.HandlesTermination = w.MarksOn(spec), spec.TerminationHandler
	if g.First {
		g.Created = -spec.Age
	}
	for i, s := range nodeshape.Shapes(spec) {
		g.Shapes = append(g.Shapes, &Shape{InstanceOverride: s, Index: i, Spot: spec.Spot, Resources: spec.Resources})
		w.measure(g.Shapes[i])
	}
	if earlier := w.groups[spec.Name]; earlier != nil {
		g.NextIndex = earlier.NextIndex
	}
	w.Groups = append(w.Groups, g)
	w.groups[g.Name] = g
	w.Emit(Change{Kind: GroupCreated, Group: g})
	return g
}

// DeleteGroup marks a group as gone. Its fake removes the servers.
func (w *World) DeleteGroup(g *Group) {
	if g.Pool == nil {
		w.SetTarget(g, 0)
	}
	g.Deleted = true
	w.Emit(Change{Kind: GroupDeleted, Group: g})
}

// Ask records that the autoscaler asks for a target. A fake calls it for every request that would
// change one, before it decides whether to refuse.
func (w *World) Ask(g *Group, target int) {
	if target != g.Target {
		w.Emit(Change{Kind: TargetAsked, Group: g, From: g.Target, To: target})
	}
}

// AskBy is Ask for a request that adds or removes servers, whatever the target is.
func (w *World) AskBy(g *Group, delta int) {
	if delta != 0 {
		w.Emit(Change{Kind: TargetAsked, Group: g, From: g.Target, To: g.Target + delta, Relative: true})
	}
}

// SetTarget changes a group's target. If the request names servers, Choose them first, and begin
// their deletion afterwards.
func (w *World) SetTarget(g *Group, target int) {
	from := g.Target
	if target == from {
		return
	}
	g.Target = target
	if target < from {
		g.lastLowered = w.cause
		outstanding := len(g.shrinkage) > 0
		for _, s := range g.Servers {
			s.chosenAtDecrement = s.State.Chosen || outstanding && s.chosenAtDecrement
		}
		g.shrinkage = append(g.shrinkage, slices.Repeat([]Cause{w.cause}, min(from-target, g.Count.Live))...)
	} else {
		g.growth = append(g.growth, slices.Repeat([]Cause{w.cause}, min(target-from, catalog.MaxNodes))...)
	}
	g.trimOwed()
	w.Emit(Change{Kind: TargetChanged, Group: g, From: from, To: target})
}

// trimOwed forgets the launches and removals that are no longer needed.
func (g *Group) trimOwed() {
	g.growth = g.growth[:min(len(g.growth), max(g.Target-g.Capacity, 0))]
	g.shrinkage = g.shrinkage[:min(len(g.shrinkage), max(g.Capacity-g.Target, 0))]
}

// takeGrowth returns who asked for the next launch. A replacement is the cloud's own doing.
func (g *Group) takeGrowth() Cause {
	if len(g.growth) == 0 {
		return Cause{}
	}
	cause := g.growth[0]
	g.growth = g.growth[1:]
	return cause
}

// takeShrinkage returns whose decrement removes s. Where an operator's and the autoscaler's are both
// outstanding, the autoscaler's is matched with the victim that it could have meant.
func (g *Group) takeShrinkage(s *Server) Cause {
	if len(g.shrinkage) == 0 {
		if s.named {
			return s.namedBy
		}
		return g.lastLowered
	}
	meant := s.State.Chosen || s.chosenAtDecrement || !s.State.Working
	i := max(slices.IndexFunc(g.shrinkage, func(c Cause) bool { return (c.Actor == Autoscaler) == meant }), 0)
	cause := g.shrinkage[i]
	g.shrinkage = slices.Delete(g.shrinkage, i, i+1)
	return cause
}

// SetBounds changes the bounds that the cloud stores for a group.
func (w *World) SetBounds(g *Group, minimum, maximum int) {
	if minimum == g.Min && maximum == g.Max {
		return
	}
	c := Change{Kind: BoundsChanged, Group: g, From: g.Min, To: g.Max}
	g.Min, g.Max = minimum, maximum
	w.Emit(c)
}

// SetPaused pauses or resumes a group.
func (w *World) SetPaused(g *Group, paused bool) {
	if paused != g.Paused {
		g.Paused = paused
		w.Emit(Change{Kind: PauseChanged, Group: g})
	}
}

// Show records that a client has been shown a group. What a standby knows is of no use to its leader.
func (w *World) Show(to *Client, g *Group, sight Sight) {
	if to.Standby() {
		return
	}
	seen := g.seen[to.Program.Principal]
	seen.Group = sight
	if !sight.Boundless {
		seen.Bounds = sight
	}
	g.seen[to.Program.Principal] = seen
	w.Mention(to, g)
}

// Mention records that a client has been shown a group's servers, and not its target.
func (w *World) Mention(to *Client, g *Group) {
	if !to.Standby() {
		w.As(Cause{Actor: Autoscaler, Client: to}, func() { w.Emit(Change{Kind: GroupShown, Group: g}) })
	}
}

// SeenBy returns what a program has been shown of the group.
func (g *Group) SeenBy(p *Program) Sights { return g.seen[p] }

// Live returns, oldest first, the members whose deletion has not begun.
func (g *Group) Live() []*Server {
	live := make([]*Server, 0, g.Count.Live)
	for _, s := range g.Servers {
		if s.State.Live {
			live = append(live, s)
		}
	}
	return live
}

// ZonesByNeed returns the group's zones, emptiest first. With several, it counts the live members of each.
func (g *Group) ZonesByNeed() (zones []string, members map[string]int) {
	if len(g.Spec.Zones) == 1 {
		return g.Spec.Zones, nil
	}
	members = map[string]int{}
	for _, s := range g.Servers {
		members[s.Zone] += one(s.State.Live)
	}
	zones = slices.Clone(g.Spec.Zones)
	slices.SortStableFunc(zones, func(a, b string) int { return members[a] - members[b] })
	return zones, members
}

func (c *Count) add(s State, sign int) {
	count := func(n *int, in bool) {
		if in {
			*n += sign
		}
	}
	count(&c.Servers, s.Member && s.Exists)
	count(&c.Live, s.Live)
	count(&c.Ready, s.Working)
	count(&c.Schedulable, s.Working && !s.Marked && !s.Cordoned)
	count(&c.Marked, s.Marked && !s.Deleting)
	count(&c.Unregistered, s.Member && s.Exists && !s.Registered && !s.Deleting)
	count(&c.Nodes, s.Registered && !s.Deleting)
	count(&c.Unready, s.Registered && !s.Deleting && !s.Ready)
	count(&c.Outside, s.Exists && !s.Member && !s.Deleting)
}

// JoinTime is how long after its launch one of the group's servers takes every pod that suits it.
func (g *Group) JoinTime() time.Duration {
	longest := g.Spec.ResourcesAfter
	for _, t := range g.Spec.StartupTaints {
		longest = max(longest, t.For)
	}
	return g.Spec.BootTime + longest
}
