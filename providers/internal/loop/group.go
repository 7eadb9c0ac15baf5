package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A group does not grow for backoff after one of its servers has failed to join, nor for settleTime
// after it has shrunk.
const (
	backoff    = 5 * time.Minute
	settleTime = 20 * time.Second
)

// group is what the loop knows of a Group.
type group struct {
	Group
	// readable is false if target and members are from an earlier scan, at readAt.
	readable bool
	readAt   time.Time
	target   int
	members  []*member
	// unfilled counts the slots of the target that have no member, and has not changed since filledAt.
	unfilled int
	filledAt time.Time
	// sample has what all its nodes so far had in common.
	sample *corev1.Node

	// growAfter backs it off after a failed server, and pausedUntil after a failed request.
	growAfter, pausedUntil time.Time
	grewAt, shrankAt       time.Time
	// direction is the sign of its last change, and turns holds when that flipped.
	direction int
	turns     []time.Time
}

// member is an instance and its Node, which may be nil.
type member struct {
	Instance
	group *group
	node  *node
	// missingSince is when it was first seen without a Node.
	missingSince time.Time
	joined       bool
	// dud is set once it has failed, or been without a Node for too long.
	dud bool
	// starting is set, while pods wait, if its Node is new and not yet what the template promises.
	starting bool
}

// survey joins the provider's groups with the cluster's nodes.
func (l *loop) survey(ctx context.Context, c *cluster) {
	for _, n := range c.nodes {
		n.member = nil
	}
	known := map[string]*group{}
	for _, g := range l.groups {
		known[g.ID()] = g
	}
	l.groups = nil
	for _, handle := range l.Provider.Groups() {
		g := known[handle.ID()]
		if g == nil {
			g = &group{}
		}
		g.Group = handle
		l.groups = append(l.groups, g)
		g.readable = g.read(ctx) == nil
		if !g.readable {
			l.lookAgainIn(busyPeriod)
		}
		for _, m := range g.members {
			l.follow(c, m)
		}
	}
}

func (g *group) read(ctx context.Context) error {
	target, targetErr := g.TargetSize(ctx)
	instances, instancesErr := g.Instances(ctx)
	if err := errors.Join(targetErr, instancesErr); err != nil {
		return err
	}
	known := map[string]*member{}
	for _, m := range g.members {
		known[m.ID] = m
	}
	g.members = nil
	for _, instance := range instances {
		m := known[instance.ID]
		if m == nil {
			m = &member{group: g}
		}
		m.Instance = instance
		g.members = append(g.members, m)
	}
	g.setTarget(target)
	g.readAt = time.Now()
	return nil
}

func (g *group) setTarget(target int) {
	unfilled := target
	for _, m := range g.members {
		if m.State != Deleting {
			unfilled = max(unfilled-m.Units(), 0)
		}
	}
	if unfilled != g.unfilled {
		g.filledAt = time.Now()
	}
	g.target, g.unfilled = target, unfilled
}

// count counts the members that match and are not being deleted.
func (g *group) count(match func(*member) bool) (n int) {
	for _, m := range g.members {
		if m.State != Deleting && match(m) {
			n++
		}
	}
	return n
}

// follow finds a member's Node, and keeps time while it has none.
func (l *loop) follow(c *cluster, m *member) {
	g := m.group
	m.node, m.starting = c.nodeOf(m.Instance), false
	if m.node != nil {
		m.node.member, m.joined, m.dud, m.missingSince = m, true, false, time.Time{}
		g.learnFrom(m.node.Node, l.Flags)
		return
	}
	if m.State == Deleting {
		return
	}
	if m.missingSince.IsZero() {
		m.missingSince = time.Now()
	}
	was := m.dud
	m.dud = m.State == Failed || l.reached(m.missingSince.Add(l.Flags.MaxNodeProvisionTime))
	if m.dud && !was && (m.State == Failed || !m.joined) {
		g.growAfter = time.Now().Add(backoff)
		l.logf("%s: a server has failed to join, so the group will not grow for %s", g.Name(), backoff)
	}
}

// removeDuds removes the servers that never joined, or whose Node has gone, as far as the minimum allows.
func (l *loop) removeDuds(ctx context.Context, c *cluster, g *group) {
	if counter, ok := g.Group.(Counter); ok &&
		counter.ReadyNodes() > g.count(func(m *member) bool { return m.node != nil }) {
		return
	}
	var duds []*member
	for i, m := range g.members {
		free := !m.Held || m.Queued && len(duds) == i
		if m.dud && m.State != Deleting && free && len(duds) < g.target-g.MinSize() && !c.mayHide(m) {
			duds = append(duds, m)
		}
	}
	if len(duds) > 0 {
		l.remove(ctx, c, g, duds)
	}
}

// restoreMinimum raises a target that is below the minimum. Where the minimum keeps a dud, it asks
// for one more server, which lets the dud go.
func (l *loop) restoreMinimum(ctx context.Context, c *cluster, g *group) {
	wanted := g.MinSize()
	if g.count(func(m *member) bool { return m.dud && !m.Held }) > 0 && !g.turnsOften() {
		wanted++
	}
	delta := min(wanted, g.MaxSize()) - g.target
	if !l.Flags.EnforceMinSize || delta <= 0 || !l.reached(g.growAfter) || !l.reached(g.shrankAt.Add(settleTime)) {
		return
	}
	for total := l.totalsAskedFor(ctx, c); delta > 0 && len(total.limits) > 0 && !total.admit(l.typicalNode(ctx, g), delta); {
		delta--
	}
	if delta > 0 {
		l.change(ctx, g, delta, func(ctx context.Context) error { return g.IncreaseSize(ctx, delta) })
	}
}

// mayHide reports whether a Node that lacks a provider id could be the member's.
func (c *cluster) mayHide(m *member) bool {
	return m.NodeName == "" && m.State == Running &&
		slices.ContainsFunc(c.nodes, func(n *node) bool { return n.Spec.ProviderID == "" && n.member == nil })
}

// remove deletes members that have no Node or a drained one.
func (l *loop) remove(ctx context.Context, c *cluster, g *group, members []*member) {
	removed := l.change(ctx, g, -len(members), func(ctx context.Context) (err error) {
		if time.Since(c.readAt) > 5*time.Second {
			c, err = l.kube.read(ctx)
			if err != nil {
				return err
			}
		}
		var nodes []*corev1.Node
		for _, m := range members {
			n := c.nodeOf(m.Instance)
			if (n == nil) != (m.node == nil) || n != nil && (n.mark() == nil || !n.drained()) {
				return fmt.Errorf("the node of %s has changed", m.ID)
			}
			victim := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.ID}}
			if n != nil {
				victim = *n.Node
			}
			victim.Spec.ProviderID = m.ID
			nodes = append(nodes, &victim)
		}
		return g.DeleteNodes(ctx, nodes)
	})
	if removed {
		for _, m := range members {
			m.State = Deleting
		}
	}
}

// change makes one request that moves a group's target by delta, and reports whether it succeeded.
func (l *loop) change(ctx context.Context, g *group, delta int, request func(context.Context) error) bool {
	if !g.readable || !l.reached(g.pausedUntil) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	what := fmt.Sprintf("resize %s from %d to %d", g.Name(), g.target, g.target+delta)
	err := request(ctx)
	// A request that timed out has most likely been applied.
	if err == nil || ctx.Err() != nil {
		if delta*g.direction < 0 {
			g.turns = append(g.turns, time.Now())
		}
		g.direction = delta
	}
	if !l.check(what, err) {
		// It may have been applied all the same, so nothing more is done until the group is read again.
		g.readable, g.pausedUntil = false, time.Now().Add(busyPeriod)
		return false
	}
	l.logf("%s", what)
	if delta > 0 {
		g.grewAt = time.Now()
		g.setTarget(g.target + delta)
	} else {
		// A raise would take the decrement back, if the cloud has not acted on it yet.
		g.target, g.shrankAt = g.target+delta, time.Now()
	}
	l.lookAgainIn(busyPeriod)
	return true
}

// restless reports whether shrinking now, and growing again after it, would be thrashing.
func (g *group) restless() bool { return g.turnsOften() && g.direction > 0 }

func (g *group) turnsOften() bool {
	g.turns = slices.DeleteFunc(g.turns, func(t time.Time) bool { return time.Since(t) > time.Hour })
	return len(g.turns) > 2
}
