package world

import (
	"slices"
	"strconv"
	"time"

	"github.com/simrun/simrun/scenarios"
)

// Identity is what a cloud calls a server, and what its Node registers with.
type Identity struct {
	// ID is the cloud's own id.
	ID         string
	NodeName   string
	ProviderID string
	SystemUUID string
	// Labels and Annotations are what this cloud adds to the Node.
	Labels, Annotations map[string]string
	// Taints and StartupTaints are those of a pool's server, whose Node has only what its Identity gives it.
	Taints        []scenarios.Taint
	StartupTaints []scenarios.StartupTaint
	// Shape is its index among its group's Shapes.
	Shape int
}

// Server is one machine. One that is recreated under its old name is a new Server.
type Server struct {
	// Name is GROUP-N, and Index that N.
	Name  string
	Index int
	Group *Group
	// Zone is the scenario's name for it.
	Zone string
	Identity
	Launched time.Duration
	// Cause is who asked for it.
	Cause   Cause
	State   State
	Kubelet Kubelet
	// Node is nil before it registers and after it is deleted. LastNode outlasts the deletion.
	Node, LastNode *Node
	// NodeClaim is nil unless one has named it. It outlasts the claim.
	NodeClaim *NodeClaim
	// Reclaimed is set from the notice that the cloud takes it back.
	Reclaimed bool
	// Detached is set once an operator has taken it out of its group.
	Detached bool
	// Called is set once a call step has named it.
	Called bool

	exists, member, running, deleting bool
	cloudMark, named                  bool
	namedBy                           Cause
	calls                             int
	chosenAtDecrement                 bool
	stoppedByOutage                   bool
	onRelease                         []func()
}

// Shaped returns the sort of server that it is.
func (s *Server) Shaped() *Shape { return s.Group.Shapes[s.Shape] }

// State sums up a server.
type State struct {
	Exists, Running bool
	// Member is set while its group lists it, which can outlast the machine.
	Member   bool
	Deleting bool
	// Live is set on a member whose deletion has not begun.
	Live bool
	// Registered is set if its Node exists, and Ready if that says Ready.
	Registered, Ready bool
	// Working is set if it runs, its Node is Ready and its deletion has not begun.
	Working                      bool
	Marked, SoftMarked, Cordoned bool
	// CloudMarked is set if the cloud's own object for it has a mark, which is the one that the cloud heeds.
	CloudMarked bool
	// Chosen is set while it has a mark or is in a call step, and once a request has named it.
	Chosen bool
}

// touch brings a server's state and its group's counts up to date, and enters the change.
func (w *World) touch(s *Server, c Change) {
	now := State{
		Exists:      s.exists,
		Running:     s.running,
		Member:      s.member,
		Deleting:    s.deleting,
		CloudMarked: s.cloudMark && s.member,
	}
	now.Marked = now.CloudMarked
	now.Live = s.member && !s.deleting
	if n := s.Node; n != nil {
		now.Registered, now.Ready, now.Cordoned = true, n.Ready == True, n.Unschedulable
		now.Marked = now.Marked || slices.ContainsFunc(s.Group.marks.Taints, n.HasTaint)
		now.SoftMarked = slices.ContainsFunc(s.Group.marks.SoftTaints, n.HasTaint)
	}
	now.Working = s.running && now.Ready && !s.deleting
	now.Chosen = now.Marked || s.named || s.calls > 0

	g := s.Group
	c.Group, c.Server, c.Was = g, s, s.State
	g.Count.add(s.State, -1)
	g.Count.add(now, +1)
	g.Capacity += s.Shaped().Weight * (one(now.Live) - one(s.State.Live))
	s.Shaped().meter.add(one(now.Exists)-one(s.State.Exists), w.now)
	s.State = now
	if g.Pool != nil {
		g.Target = g.Count.Live
	}
	g.trimOwed()
	if !s.exists && !s.member && s.Node == nil {
		// A copy, since a caller may be ranging over the old slice.
		g.Servers = slices.DeleteFunc(slices.Clone(g.Servers), func(other *Server) bool { return other == s })
	}
	w.Emit(c)
}

func (w *World) newServer(g *Group, zone string, id Identity) *Server {
	s := &Server{
		Name: g.Name + "-" + strconv.Itoa(g.NextIndex), Index: g.NextIndex, Group: g, Zone: zone,
		Identity: id, Launched: w.now, Cause: w.cause, exists: true, running: true,
	}
	g.NextIndex++
	g.Servers = append(g.Servers, s)
	w.servers[s.Name] = s
	return s
}

// AddFirstServer adds a member of a First group, backdated to the group's age, with a Ready Node.
func (w *World) AddFirstServer(g *Group, zone string, id Identity) *Server {
	s := w.newServer(g, zone, id)
	s.Launched = min(time.Duration(s.Index)*time.Second-g.Spec.Age, 0)
	s.member = true
	w.touch(s, Change{Kind: ServerLaunched})
	w.Kubelets.Adopt(s)
	return s
}

// Launch starts a member, which joins after the group's boot time. Admit it first. It is put down
// to whoever raised the target, or to the cloud if it is a replacement.
func (w *World) Launch(g *Group, zone string, id Identity) (s *Server) {
	w.As(g.takeGrowth(), func() { s = w.launch(g, zone, id, true, true) })
	return s
}

// LaunchOff is Launch for a server that waits for PowerOn. Its boot time still counts from now.
func (w *World) LaunchOff(g *Group, zone string, id Identity) (s *Server) {
	w.As(g.takeGrowth(), func() { s = w.launch(g, zone, id, true, false) })
	return s
}

// LaunchOutside starts a server for a group that does not list it until it is attached.
func (w *World) LaunchOutside(g *Group, zone string, id Identity) *Server {
	return w.launch(g, zone, id, false, true)
}

func (w *World) launch(g *Group, zone string, id Identity, member, running bool) *Server {
	s := w.newServer(g, zone, id)
	s.member, s.running = member, running
	g.Count.Launched++
	w.touch(s, Change{Kind: ServerLaunched})
	w.boot(s)
	return s
}

// Attach makes a server from LaunchOutside a member. Raise the target first.
func (w *World) Attach(s *Server) {
	s.member = true
	w.touch(s, Change{Kind: ServerAttached})
}

// Choose records that the present request names s for removal, in a form that the cloud resolves.
func (w *World) Choose(s *Server) {
	if !s.named {
		s.named, s.namedBy = true, w.cause
		w.touch(s, Change{Kind: ServerMarked})
	}
}

// SetCloudMark records whether the cloud's own object for s carries a mark for deletion.
func (w *World) SetCloudMark(s *Server, marked bool) {
	if s.cloudMark != marked {
		s.cloudMark = marked
		w.touch(s, Change{Kind: ServerMarked})
	}
}

// BeginCall chooses s for as long as a call step names it.
func (w *World) BeginCall(s *Server) (end func()) {
	s.calls++
	s.Called = true
	w.touch(s, Change{Kind: ServerMarked})
	return func() {
		s.calls--
		w.touch(s, Change{Kind: ServerMarked})
	}
}
