package generate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/scenarios"
)

// verb draws a step's verb. It leaves the step without one if the scenario has nothing to apply it to.
type verb func(*draft, *scenarios.Step)

// faults has every verb but call and those of changeDemand, each with how seldom a scenario turns it on.
var faults = []struct {
	oneIn int
	draw  verb
}{
	// It has two chances, as it stands for many faults.
	{2, (*draft).apiFault},
	{2, (*draft).apiFault},
	{5, (*draft).scaleWorkload},
	{4, (*draft).deploy},
	{3, (*draft).stockout},
	{5, func(d *draft, s *scenarios.Step) { s.DeleteServer = new(d.drawNodes()) }},
	{5, (*draft).restart},
	{5, (*draft).holdDeletion},
	{5, func(d *draft, s *scenarios.Step) { s.NeverJoin = new(d.drawJoin()) }},
	{8, func(d *draft, s *scenarios.Step) {
		s.SlowJoin = &scenarios.SlowJoin{
			NeverJoin: d.drawJoin(),
			Delay:     pick(d, "delay", 5*time.Minute, 13*time.Minute, 20*time.Minute),
		}
	}},
	{8, func(d *draft, s *scenarios.Step) { s.DeleteNode = new(d.drawNodes()) }},
	{8, func(d *draft, s *scenarios.Step) {
		s.Reclaim = &scenarios.Reclaim{Nodes: d.drawNodes(), Notice: pick(d, "notice", 2*time.Minute, 30*time.Second)}
	}},
	{5, func(d *draft, s *scenarios.Step) {
		s.StopNode = &scenarios.NodeFault{Nodes: d.drawNodes(), For: d.drawLength()}
	}},
	{8, func(d *draft, s *scenarios.Step) { s.NeverReady = new(d.drawJoin()) }},
	{8, func(d *draft, s *scenarios.Step) {
		s.Drain = &scenarios.NodeFault{Nodes: d.drawNodes(), For: d.drawLength()}
	}},
	{8, (*draft).detachServer},
	{8, (*draft).patch},
	{5, (*draft).resize},
	{8, func(d *draft, s *scenarios.Step) { s.Rollout = &scenarios.GroupRef{Group: d.drawTarget().Name} }},
	{16, func(d *draft, s *scenarios.Step) { s.Upgrade = &scenarios.GroupRef{Group: d.drawTarget().Name} }},
	{8, func(d *draft, s *scenarios.Step) { s.ZoneOutage = d.drawZoneFault() }},
	{8, func(d *draft, s *scenarios.Step) { s.ZoneSplit = d.drawZoneFault() }},
	{5, func(d *draft, s *scenarios.Step) {
		s.StaleReads = &scenarios.StaleReads{
			Op:  d.drawOp(false),
			Lag: pick(d, "lag", 30*time.Second, 3*time.Minute, 10*time.Minute),
			For: d.drawLength(),
		}
	}},
	{8, func(d *draft, s *scenarios.Step) {
		s.DropWatch = &scenarios.DropWatch{Resource: pick(d, "resource", "*", "nodes", "pods")}
	}},
	{16, (*draft).createGroup},
	{16, func(d *draft, s *scenarios.Step) { s.DeleteGroup = &scenarios.GroupRef{Group: d.drawTarget().Name} }},
}

func (d *draft) drawTarget() scenarios.Group {
	if d.oneIn("another group", 4) {
		return pick(d, "group", d.sc.AllGroups()...)
	}
	return d.focus
}

func (d *draft) drawLength() time.Duration {
	return pick(d, "for", 15*time.Minute, 30*time.Minute, 5*time.Minute, 45*time.Second, 2*time.Minute, time.Hour)
}

func (d *draft) drawNodes() scenarios.Nodes {
	n := scenarios.Nodes{
		Group: d.drawTarget().Name,
		Node:  pick(d, "node", scenarios.Oldest, scenarios.Newest, scenarios.Random),
	}
	if d.oneIn("several", 3) {
		n.Count = new(
			pick(
				d,
				"count",
				scenarios.Amount{Value: 2},
				scenarios.Amount{Value: 50, Percent: true},
				scenarios.Amount{Value: 100, Percent: true},
			),
		)
		n.Over = pick(d, "over", 0, 0, 3*time.Minute)
	}
	return n
}

func (d *draft) drawJoin() scenarios.NeverJoin {
	return scenarios.NeverJoin{Group: d.drawTarget().Name, Count: d.between("count", 0, 2), For: d.drawLength()}
}

func (d *draft) drawZoneFault() *scenarios.ZoneFault {
	return &scenarios.ZoneFault{Zone: pick(d, "zone", d.drawTarget().Zones...), For: d.drawLength()}
}

func (d *draft) scaleWorkload(s *scenarios.Step) {
	if d.Owned {
		d.ownDemand(s)
		return
	}
	scalable := slices.DeleteFunc(manifest.Resolve(d.sc, d.cloud.Naming).Workloads, func(w *manifest.Workload) bool {
		return w.Kind == manifest.DaemonSet || w.Kind == manifest.Bare || w.Cron != nil
	})
	if len(scalable) == 0 {
		return
	}
	w := pick(d, "workload", scalable...)
	// Demand moves by whole nodes' worth, or it would seldom change what the autoscaler has to do.
	requests := w.Requests()
	perNode := min(int(int64(cmp.Or(d.focus.CPU, 4000))/max(requests.Cpu().MilliValue(), 1)), 8)
	replicas := w.Replicas + max(perNode, 1)*(d.between("more nodes", 1, 4)+d.focus.Size/2)
	if d.oneIn("less", 3) {
		replicas = w.Replicas * d.between("quarters", 0, 4) / 4
	}
	s.ScaleWorkload = &scenarios.ScaleWorkload{Name: w.Name, Replicas: replicas}
}

func (d *draft) call(s *scenarios.Step) {
	g := d.drawTarget()
	c := &scenarios.Call{
		Group: g.Name, Times: pick(d, "times", 1, 2, 1, 3), Retries: pick(d, "retries", 0, 1, 0, 2),
		Every: pick(d, "every", 10*time.Second, 30*time.Second, time.Second, 3*time.Minute),
	}
	switch pick(d, "method", "delete", "increase", "delete", "decrease") {
	case "increase":
		c.IncreaseSize = d.between("delta", 1, 3)
	case "decrease":
		c.DecreaseTargetSize = d.between("delta", 1, 2)
	default:
		// The nodes past the first ones are those that earlier calls may have launched.
		first := d.between("first", 0, g.Size)
		for i := range pick(d, "batch", 1, 2, 3) {
			c.DeleteNodes = append(c.DeleteNodes, fmt.Sprintf("%s-%d", g.Name, first+i))
		}
	}
	s.Call = c
}

func (d *draft) apiFault(s *scenarios.Step) {
	f := &scenarios.APIFault{
		Op: d.drawOp(
			!d.oneIn("read", 3),
		),
		For:   d.drawLength(),
		Skip:  pick(d, "skip", 0, 0, 0, 1, 2, 0),
		Count: pick(d, "count", 0, 1, 1, 3),
		Effect: pick(d, "effect", scenarios.EffectError, scenarios.EffectLostReply, scenarios.EffectThrottle,
			scenarios.EffectDelay, scenarios.EffectConflict, scenarios.EffectHang),
	}
	switch {
	case d.oneIn("everything", 16):
		f.Op = "*"
	case len(d.sc.Groups) > 1 && d.oneIn("one group", 3):
		// The other groups' deadlines run on, so a long fault shows whether one sick group stalls them.
		f.Group = pick(d, "group", d.sc.Groups...).Name
		if d.oneIn("long", 2) {
			f.Op, f.Skip, f.Count, f.For = pick(d, "op", "cloud.read", "cloud.*"), 0, 0, 2*time.Hour
		}
	}
	if d.cloud.FailsLater && f.Op == "cloud.write" && d.oneIn("fails later", 4) {
		f.Effect = scenarios.EffectFailLater
	}
	// Escalator's poll of a fleet ties with its own deadline if an answer is slow, and Go breaks the tie at random.
	slow := []string{scenarios.EffectDelay, scenarios.EffectHang, scenarios.EffectThrottle}
	if d.usesFleets() && !strings.HasPrefix(f.Op, "kube.") && slices.Contains(slow, f.Effect) {
		f.Effect = scenarios.EffectError
	}
	if f.Effect == scenarios.EffectDelay {
		f.Delay = pick(d, "delay", 8*time.Second, 25*time.Second, 2*time.Minute)
	}
	switch {
	case f.Count > 0:
	case d.oneIn("share", 4):
		f.Share = pick[scenarios.Fraction](d, "share", 0.5, 0.1)
	case f.Effect == scenarios.EffectThrottle && d.oneIn("rate", 2):
		f.Rate = pick(d, "rate", 0.1, 0.01)
	}
	s.APIFault = f
}

func (d *draft) restart(s *scenarios.Step) {
	s.Restart = &scenarios.Restart{For: pick(d, "for", 10*time.Second, time.Minute, 6*time.Minute)}
}

func (d *draft) stockout(s *scenarios.Step) {
	g := d.drawTarget()
	s.Stockout = &scenarios.Stockout{
		Group:  g.Name,
		Reason: pick(d, "reason", scenarios.Capacity, scenarios.Quota),
		Allow:  pick(d, "allow", 0, 0, 1, 2),
		For:    d.drawLength(),
	}
	if len(g.MixedInstances) > 0 && d.oneIn("one type", 2) {
		s.Stockout.InstanceType = g.MixedInstances[0].InstanceType
	}
	if d.oneIn("whole zone", 4) {
		s.Stockout.Group, s.Stockout.Zone = "", pick(d, "zone", g.Zones...)
	}
}

func (d *draft) holdDeletion(s *scenarios.Step) {
	s.HoldDeletion = &scenarios.NodeFault{Nodes: scenarios.Nodes{Group: d.drawTarget().Name}, For: d.drawLength()}
	if d.oneIn("some nodes", 4) {
		s.HoldDeletion.Nodes = d.drawNodes()
	}
}

func (d *draft) detachServer(s *scenarios.Step) {
	if d.cloud.Detaches {
		s.DetachServer = new(d.drawNodes())
	}
}

func (d *draft) patch(s *scenarios.Step) {
	if len(d.cloud.GroupPatches) > 0 && d.oneIn("the group", 3) {
		s.Patch = &scenarios.Patch{
			Nodes: scenarios.Nodes{Group: d.drawTarget().Name}, Object: scenarios.ObjectGroup,
			Merge: json.RawMessage(pick(d, "merge", d.cloud.GroupPatches...)),
		}
		return
	}
	optOut := `{"metadata":{"annotations":{"cluster-autoscaler.kubernetes.io/scale-down-disabled":"true"}}}`
	switch d.Kind {
	case scenarios.KindEscalator:
		optOut = `{"metadata":{"annotations":{"atlassian.com/no-delete":"true"}}}`
	case scenarios.KindKarpenter:
		optOut = `{"metadata":{"annotations":{"karpenter.sh/do-not-disrupt":"true"}}}`
	}
	merge := pick(d, "merge", `{"spec":{"unschedulable":true}}`, optOut, `{"spec":{"providerID":""}}`)
	if d.Kind == scenarios.KindKarpenter && strings.Contains(merge, "providerID") {
		merge = `{"metadata":{"finalizers":null}}`
	}
	s.Patch = &scenarios.Patch{Nodes: d.drawNodes(), Object: scenarios.ObjectNode, Merge: json.RawMessage(merge)}
}

func (d *draft) resize(s *scenarios.Step) {
	g := d.drawTarget()
	size := min(max(g.Size+pick(d, "by", 1, -1, 3, -2), g.Min), g.Max)
	s.Resize = &scenarios.Resize{Group: g.Name, Size: &size}
	if !d.cloud.Bounds || d.boundsAreInFlags() || d.oneIn("size only", 2) {
		return
	}
	least := max(size-d.between("below", 0, 3), 0)
	s.Resize.Min, s.Resize.Max = &least, new(max(size+d.between("above", 0, 4), 1))
	// New bounds alone may leave the group outside them.
	if d.oneIn("bounds only", 2) {
		s.Resize.Size, s.Resize.Max = nil, new(least+d.between("width", 1, 3))
	}
}

func (d *draft) createGroup(s *scenarios.Step) {
	groups := d.sc.AllGroups()
	g := d.drawGroup(fmt.Sprintf("%snew%d", groupPrefix, len(groups)))
	// The flags are drawn before the timeline, and name no start-up taint of this group.
	g.Zones, g.StartupTaints = slices.Clone(d.focus.Zones), nil
	if !slices.ContainsFunc(groups, func(other scenarios.Group) bool { return other.Name == g.Name }) {
		s.CreateGroup, s.Repeat = &g, nil
	}
}
