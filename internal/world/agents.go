package world

import (
	"slices"
	"time"

	"github.com/simrun/simrun/scenarios"
)

// Starting reports whether a start-up taint or a device plugin still holds the node back.
func (n *Node) Starting() bool { return n.agents > 0 }

// JoinTime is how long after its launch one of the group's servers takes every pod that suits it.
func (g *Group) JoinTime() time.Duration {
	longest := g.Spec.ResourcesAfter
	for _, t := range g.Spec.StartupTaints {
		longest = max(longest, t.For)
	}
	return g.Spec.BootTime + longest
}

// startAgents holds a new node back until its agents have run, which they do once it is Ready.
func (w *World) startAgents(n *Node) {
	s := n.Server
	await := func(length time.Duration, finish func()) {
		n.agents++
		if s.kubelet.readyAt == Never {
			return
		}
		w.As(Cause{}, func() {
			w.After(max(s.kubelet.readyAt-w.now, 0)+length, func() {
				n.agents--
				finish()
			})
		})
	}
	startupTaints := s.Group.Spec.StartupTaints
	if s.Group.Pool != nil {
		startupTaints = s.StartupTaints
	}
	for _, t := range startupTaints {
		if !slices.Contains(n.Taints, t.Taint) {
			n.Taints = append(slices.Clip(n.Taints), t.Taint)
		}
		await(t.For, func() {
			spec := n.NodeSpec
			spec.Taints = slices.DeleteFunc(slices.Clone(n.Taints), func(other scenarios.Taint) bool { return other == t.Taint })
			w.editNode(n, spec, "loses its start-up taint "+t.Key)
		})
	}
	if length := s.Group.Spec.ResourcesAfter; length > 0 {
		n.AwaitsDevices = true
		await(length, func() {
			n.AwaitsDevices = false
			if !n.Removed {
				w.touch(s, Change{Kind: NodeChanged, Node: n, Text: "offers its devices"})
				w.nodeChanged(n)
			}
		})
	}
}
