// Package nodegroup holds the care that a resize needs on every cloud: read just before writing,
// stay within bounds, name every victim, and never count a server twice.
package nodegroup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/providers/internal/loop"
)

// Cloud is one group's API. Grow and Remove always come right after a Read, and may rest on it.
type Cloud interface {
	// Read returns the zero State for a group that has gone or is no longer managed.
	Read(context.Context) (State, error)
	Template(context.Context) (*corev1.Node, error)
	Grow(ctx context.Context, target, delta int) error
	// Remove returns those that it removed, also with an error.
	Remove(ctx context.Context, target int, victims []Member) ([]Member, error)
}

// State is a group as its cloud shows it.
type State struct {
	Target int
	Bounds catalog.Range
	// Members are oldest first, where the cloud tells.
	Members []Member
	// Ready is how many Ready Nodes the cloud counts, where it cannot be told which server to remove.
	Ready int
	// RemovesTwice, which only a defect sets, drops the care for members that are already leaving.
	RemovesTwice bool
	// Unchecked, which only a defect sets, drops the doubt of a target that does not show the last write.
	Unchecked bool
}

// Member is an instance, and what the cloud's API calls it.
type Member struct {
	loop.Instance
	Key string
	// Booting is set on one that is still being created, but whose server runs and may join at any moment.
	Booting bool
	// Nodeless is set on a victim that was named by a stand-in for its Node.
	Nodeless bool
}

// Spec identifies a group.
type Spec struct {
	ID, Name string
	// Bounds, if set, narrow the cloud's own.
	Bounds *catalog.Range
}

const (
	// trustWrites is how long it believes its own write over a read that does not show it.
	trustWrites  = 10 * time.Minute
	keepTemplate = 5 * time.Minute
)

var errShrinking = errors.New("the cloud has yet to act on an earlier decrement")

// Group is a loop.Group on a Cloud.
type Group struct {
	spec  Spec
	cloud Cloud

	// state is from the last good read, and unread is the error of a later one.
	state  State
	unread error
	// shrinking is by the cloud's word alone.
	shrinking bool
	// settledAt is when it was last seen not to be shrinking.
	settledAt time.Time
	// loweredFrom is the target before its last removal, until it raises the target again.
	loweredFrom int
	// wrote is the target of the last write, until a read shows it or wroteAt is long ago.
	wrote   int
	wroteAt time.Time
	// removed holds when it removed each member, by its ID.
	removed map[string]time.Time

	template   *corev1.Node
	templateAt time.Time
}

// ID implements loop.Group.
func (g *Group) ID() string { return g.spec.ID }

// Name implements loop.Group.
func (g *Group) Name() string { return g.spec.Name }

// MinSize implements loop.Group.
func (g *Group) MinSize() int { return g.state.Bounds.Min }

// MaxSize implements loop.Group.
func (g *Group) MaxSize() int { return g.state.Bounds.Max }

// TargetSize implements loop.Group.
func (g *Group) TargetSize(context.Context) (int, error) { return g.state.Target, g.unread }

// ReadyNodes implements loop.Counter.
func (g *Group) ReadyNodes() int { return g.state.Ready }

// Instances implements loop.Group.
func (g *Group) Instances(context.Context) ([]loop.Instance, error) {
	instances := make([]loop.Instance, len(g.state.Members))
	for i, m := range g.state.Members {
		instances[i] = m.Instance
	}
	return instances, g.unread
}

// Template implements loop.Group.
func (g *Group) Template(ctx context.Context) (*corev1.Node, error) {
	if g.MaxSize() == 0 {
		g.templateAt = time.Time{}
		return nil, nil
	}
	if time.Since(g.templateAt) > keepTemplate {
		template, err := g.cloud.Template(ctx)
		if err != nil {
			return nil, err
		}
		g.template, g.templateAt = template, time.Now()
	}
	return g.template, nil
}

func (g *Group) read(ctx context.Context) error {
	state, err := g.cloud.Read(ctx)
	if err == nil && !state.Unchecked && state.Target != g.wrote && time.Since(g.wroteAt) < trustWrites {
		err = fmt.Errorf("the cloud does not show the target of %d yet", g.wrote)
	}
	g.unread = err
	if err != nil {
		return err
	}
	g.shrinking = state.Shrinking()
	if !g.shrinking || g.settledAt.IsZero() {
		g.settledAt = time.Now()
	}
	maps.DeleteFunc(g.removed, func(_ string, at time.Time) bool { return time.Since(at) > trustWrites })
	for i, m := range state.Members {
		if _, removed := g.removed[m.ID]; removed {
			state.Members[i].State = loop.Deleting
		}
	}
	if b := g.spec.Bounds; b != nil {
		state.Bounds = catalog.Range{Min: max(state.Bounds.Min, b.Min), Max: min(state.Bounds.Max, b.Max)}
	}
	g.state, g.wroteAt = state, time.Time{}
	return nil
}

// reread makes sure that the target on which the caller decided still stands.
func (g *Group) reread(ctx context.Context) error {
	decidedOn, wasRead := g.state.Target, g.unread == nil
	if err := g.read(ctx); err != nil {
		return err
	}
	if wasRead && g.state.Target != decidedOn {
		return fmt.Errorf("its target has just changed from %d to %d", decidedOn, g.state.Target)
	}
	return nil
}

// confirm reads a write back at once, before anyone else's edit can pass for a stale answer.
func (g *Group) confirm(ctx context.Context, target int) {
	g.wrote, g.wroteAt = target, time.Now()
	_ = g.read(ctx) // A failure stays in g.unread.
}

// IncreaseSize implements loop.Group.
func (g *Group) IncreaseSize(ctx context.Context, delta int) error {
	if err := g.reread(ctx); err != nil {
		return err
	}
	target := g.state.Target
	if delta > g.MaxSize()-target {
		return fmt.Errorf("%d more than %d is above the maximum of %d", delta, target, g.MaxSize())
	}
	// A cloud that may not remove anything never acts on a decrement.
	if g.shrinking && time.Since(g.settledAt) < trustWrites {
		return errShrinking
	}
	g.loweredFrom = 0
	if err := g.cloud.Grow(ctx, target, delta); err != nil {
		return err
	}
	g.confirm(ctx, target+delta)
	return nil
}

// DeleteNodes implements loop.Group. It passes over the nodes that are already on their way out.
func (g *Group) DeleteNodes(ctx context.Context, nodes []*corev1.Node) error {
	if err := g.reread(ctx); err != nil {
		return err
	}
	var victims []Member
	for _, node := range nodes {
		m, listed := g.memberOf(node)
		m.Nodeless = node.UID == ""
		_, removed := g.removed[node.Spec.ProviderID]
		switch {
		case !listed && !removed:
			return fmt.Errorf("%s is not a member of %s", node.Name, g.Name())
		case !listed || slices.Contains(victims, m):
		case m.State != loop.Deleting || g.state.RemovesTwice:
			victims = append(victims, m)
		}
	}
	return g.remove(ctx, victims)
}

func (g *Group) memberOf(node *corev1.Node) (Member, bool) {
	for _, m := range g.state.Members {
		if m.ID == node.Spec.ProviderID || node.Spec.ProviderID == "" && m.NodeName == node.Name {
			return m, true
		}
	}
	return Member{}, false
}

// DecreaseTargetSize implements loop.Group. It names the members that it gives up on: a bare
// decrement would cost a running server if a launch landed first.
func (g *Group) DecreaseTargetSize(ctx context.Context, n int) error {
	if err := g.reread(ctx); err != nil {
		return err
	}
	unstarted := slices.DeleteFunc(slices.Clone(g.state.Members), func(m Member) bool {
		return m.Booting || m.State != loop.Creating && m.State != loop.Failed
	})
	if len(unstarted) < n {
		return fmt.Errorf("it can name only %d members that have not started, not %d", len(unstarted), n)
	}
	return g.remove(ctx, unstarted[len(unstarted)-n:])
}

func (g *Group) remove(ctx context.Context, victims []Member) error {
	target, units := g.state.Target, 0
	for _, m := range victims {
		units += m.Units()
	}
	switch {
	case len(victims) == 0:
		return nil
	case target-units < g.MinSize():
		return fmt.Errorf("%d fewer than %d is below the minimum of %d", units, target, g.MinSize())
	case g.shrinking:
		return errShrinking
	case !g.state.Unchecked && target == g.loweredFrom && len(g.removed) > 0 && target-2*units < g.MinSize():
		return fmt.Errorf("the target of %d may be from before its last removal", target)
	}
	removed, err := g.cloud.Remove(ctx, target, victims)
	if g.removed == nil {
		g.removed = map[string]time.Time{}
	}
	for _, m := range removed {
		g.removed[m.ID] = time.Now()
	}
	if err != nil {
		return err
	}
	g.loweredFrom = target
	g.confirm(ctx, target-units)
	return nil
}

// Shrinking reports whether the group has more members than its target, not counting those that
// are being deleted.
func (s State) Shrinking() bool {
	staying, lightest := 0, math.MaxInt
	for _, m := range s.Members {
		if m.State != loop.Deleting {
			staying, lightest = staying+m.Units(), min(lightest, m.Units())
		}
	}
	return staying-lightest >= s.Target
}
