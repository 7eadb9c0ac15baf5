package cluster

import (
	"maps"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// registerLead is how long a new Node is there before it is Ready.
const registerLead = 10 * time.Second

// kubelets hears from the world what becomes of each server.
type kubelets struct{ *Cluster }

// Adopt implements world.Kubelets.
func (cl kubelets) Adopt(s *world.Server) {
	s.Kubelet = world.Kubelet{Up: true, Booted: true, Heard: true}
	cl.register(s, s.Launched)
}

// Boot implements world.Kubelets.
func (cl kubelets) Boot(s *world.Server, delay time.Duration, neverReady bool) {
	k, bootTime := &s.Kubelet, s.Group.Spec.BootTime+delay
	k.OnTime = delay == 0
	cl.As(world.Cause{}, func() {
		cl.After(bootTime-min(registerLead, bootTime/4), func() { k.Up = true; cl.syncKubelet(s) })
		k.ReadyAt = world.Never
		if !neverReady {
			k.ReadyAt = cl.Now() + bootTime
			cl.After(bootTime, func() { k.Booted = true; cl.syncKubelet(s) })
		}
	})
}

// Sync implements world.Kubelets.
func (cl kubelets) Sync(s *world.Server) { cl.syncKubelet(s) }

// Warn implements world.Kubelets.
func (cl kubelets) Warn(s *world.Server) {
	if s.Group.HandlesTermination && s.Node != nil {
		cl.Drain(s.Node, 0, nil)
	}
}

// syncKubelet acts on a change in whether a server's kubelet reaches the control plane.
func (cl *Cluster) syncKubelet(s *world.Server) {
	k := &s.Kubelet
	k.Heard = s.State.Running && k.Up && !cl.CutOff(s)
	if s.LastNode == nil {
		if k.Heard {
			cl.register(s, cl.Now())
		}
		return
	}
	cl.refreshPods(s.LastNode)
	n := s.Node
	if n == nil {
		return
	}
	switch state := cl.stateOf(n); {
	case k.Heard:
		state.silence.Stop()
		state.evicting, state.seenStopped = false, false
		if k.Booted {
			cl.setReady(n, world.True)
		} else {
			cl.setReady(n, world.False)
		}
		cl.resumePods(n)
		cl.releaseEvictions()
	case n.Ready == world.Unknown:
		cl.checkInCloud(n)
	case !state.silence.Active():
		state.silence = cl.After(cl.Model.Duration(nodeMonitorGrace), func() { cl.loseContact(n) })
	}
}

func (cl *Cluster) register(s *world.Server, at time.Duration) {
	if stale := cl.Node(s.NodeName); stale != nil {
		cl.RemoveNode(stale)
	}
	n := &world.Node{
		Name: s.NodeName, UID: cl.UUID("node/" + s.Name), Server: s, Created: at, Transition: at,
		NodeSpec: cl.SpecOf(s), Ready: world.False,
	}
	if s.Kubelet.Booted {
		n.Ready = world.True
	}
	maps.Copy(n.Labels, s.Labels)
	maps.Copy(n.Labels, s.Group.Spec.Labels)
	n.Labels["kubernetes.io/hostname"] = n.Name
	// A kubelet always sets this, and cluster-autoscaler counts on a Node having some annotation.
	n.Annotations = map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	maps.Copy(n.Annotations, s.Annotations)
	n.ProviderID = s.ProviderID
	if cl.Started() {
		cl.startAgents(n)
	}
	n.Taints = cl.conditionTaints(n)
	cl.zone(s.Zone).count(n, +1)
	cl.touchNode(n, world.NodeRegistered, "")
	if cl.Started() {
		cl.nodeChanged(n)
	}
}

// startAgents holds a new node back until its agents have run, which they do once it is Ready.
func (cl *Cluster) startAgents(n *world.Node) {
	s := n.Server
	await := func(length time.Duration, finish func()) {
		n.Agents++
		if s.Kubelet.ReadyAt == world.Never {
			return
		}
		cl.As(world.Cause{}, func() {
			cl.After(max(s.Kubelet.ReadyAt-cl.Now(), 0)+length, func() {
				n.Agents--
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
			cl.editNode(n, spec, "loses its start-up taint "+t.Key)
		})
	}
	if length := s.Group.Spec.ResourcesAfter; length > 0 {
		n.AwaitsDevices = true
		await(length, func() {
			n.AwaitsDevices = false
			if !n.Removed {
				cl.touchNode(n, world.NodeChanged, "offers its devices")
				cl.nodeChanged(n)
			}
		})
	}
}
