package fake

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/world"
)

// Group is a route's handle on one group. It is good only until the route returns.
type Group struct {
	request *Request
	group   *world.Group
	// These are set once the route has looked at the target, at the bounds, and at the servers.
	shown, boundsShown, listed bool
}

// Server is a member of a group.
type Server struct {
	Identity
	// Zone is the cloud's name for it.
	Zone     string
	Launched time.Time
	State    ServerState
}

// ServerState is how the cloud sees a server. It says nothing of its Node.
type ServerState string

// The states of a server. One that has vanished is Stopped until the cloud repairs it, and so is one that is Off.
const (
	Booting  ServerState = "booting"
	Running  ServerState = "running"
	Stopped  ServerState = "stopped"
	Deleting ServerState = "deleting"
)

// Name is the scenario's name for the group.
func (g *Group) Name() string { return g.group.Name }

// Managed reports whether the autoscaler is meant to scale the group.
func (g *Group) Managed() bool { return g.group.Spec.Managed }

// Tags returns the group's cloudTags.
func (g *Group) Tags() map[string]string { return maps.Clone(g.group.Spec.CloudTags) }

// Target is the size that the group is to have. During a stockout it has fewer servers than that.
// A read that calls it counts as showing it to the autoscaler.
func (g *Group) Target() int {
	g.shown = true
	return g.request.cloud.w.ShownSize(g.group, g.group.Target)
}

// Bounds returns the group's minimum and maximum.
func (g *Group) Bounds() (minimum, maximum int) {
	g.boundsShown = true
	return g.group.Min, g.group.Max
}

// Servers returns the members, oldest first, with those that are being deleted.
func (g *Group) Servers() (servers []Server) {
	g.listed = true
	for _, s := range g.group.Servers {
		if s.State.Member {
			servers = append(servers, g.describe(s))
		}
	}
	return servers
}

// Server returns the member with that ID.
func (g *Group) Server(id string) (Server, bool) {
	if s := member(g.group, id); s != nil {
		return g.describe(s), true
	}
	return Server{}, false
}

func member(g *world.Group, id string) *world.Server {
	if i := slices.IndexFunc(g.Servers, func(s *world.Server) bool { return s.State.Member && s.ID == id }); i >= 0 {
		return g.Servers[i]
	}
	return nil
}

func (g *Group) describe(s *world.Server) Server {
	w, state := g.request.cloud.w, Running
	switch {
	case s.State.Deleting:
		state = Deleting
	case !s.State.Running:
		state = Stopped
	case s.LastNode == nil && w.Now() < s.Launched+s.Group.Spec.BootTime:
		state = Booting
	}
	identity := Identity{ID: s.ID, NodeName: s.NodeName, ProviderID: s.ProviderID, Labels: maps.Clone(s.Labels)}
	return Server{Identity: identity, Zone: w.CloudZone(s.Zone), Launched: w.Time(s.Launched), State: state}
}

// Template returns the labels, taints, capacity and allocatable resources that the group's next Node is said to have.
func (g *Group) Template() *corev1.Node { return g.request.cloud.spec.Profile.template(g.group.Spec) }

// Spec returns the group as the scenario wrote it.
func (g *Group) Spec() GroupSpec { return g.request.cloud.spec.Profile.describe(g.group.Spec) }

// Ask records that the request asks for a target. Call it before you decide whether to refuse, since
// the invariants judge a refused request too.
func (g *Group) Ask(target int) {
	if g.firstAsk() {
		g.request.cloud.w.Ask(g.group, target)
	}
}

// firstAsk reports whether the request may write and has not yet asked anything of the group.
func (g *Group) firstAsk() bool {
	r := g.request
	if !r.mayWrite() || r.asked[g.group] {
		return false
	}
	r.asked[g.group] = true
	return true
}

// SetTarget grants a target. The cloud launches servers to meet it, or ends those that Profile.Victim picks.
func (g *Group) SetTarget(target int) {
	g.Ask(target)
	switch {
	case !g.request.mayWrite():
	case g.request.cloud.spec.Profile.NoTarget:
		g.request.stop("it set a target on a cloud with NoTarget; call Group.Launch or Group.Remove")
	case target < 0:
		g.request.stop("it set a target of %d; refuse that as the real service does", target)
	case target > catalog.MaxNodes:
		g.request.stop("%w", cloud.ErrTooLarge)
	default:
		g.request.cloud.setTarget(g.group, target)
	}
}

// AskToRemove is Ask for a request that names servers to remove.
func (g *Group) AskToRemove(ids ...string) {
	if victims := g.choose(ids); g.firstAsk() {
		g.request.cloud.w.AskBy(g.group, -len(victims))
	}
}

// Remove ends servers, and lowers the target by one for each. It passes over those that are Deleting or unknown.
func (g *Group) Remove(ids ...string) {
	g.AskToRemove(ids...)
	w, victims := g.request.cloud.w, g.choose(ids)
	w.SetTarget(g.group, g.group.Target-len(victims))
	for _, s := range victims {
		w.Terminate(s, world.Removal{Shrink: true}, nil)
	}
}

// Replace ends servers and keeps the target, so that the cloud launches others.
func (g *Group) Replace(ids ...string) {
	for _, s := range g.choose(ids) {
		g.request.cloud.w.Terminate(s, world.Removal{}, nil)
		g.request.cloud.fill(g.group)
	}
}

// choose records that the request names these servers, and returns those that are not yet going.
func (g *Group) choose(ids []string) (victims []*world.Server) {
	for _, id := range ids {
		if s := member(g.group, id); g.request.mayWrite() && s != nil && s.State.Live && !slices.Contains(victims, s) {
			g.request.cloud.w.Choose(s)
			victims = append(victims, s)
		}
	}
	return victims
}
