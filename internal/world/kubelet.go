package world

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// The switches of the control plane's own controllers.
var (
	nodeMonitorGrace = catalog.Switch{
		Name: "kube.nodeMonitorGrace", Default: "50s",
		Doc: "How long a kubelet is silent before its Node turns Unknown. It was 40s before Kubernetes 1.32.",
	}
	scaleInOrder = catalog.Switch{
		Name: "kube.scaleInOrder", Default: "ranked",
		Values: []string{"ranked", scenarios.Newest},
		Doc:    "Which pods a shrinking workload drops. Ranked is pending, then unready, then crowded, then newest.",
	}
	cloudNodeLifecycle = catalog.Switch{
		Name:    "kube.cloudNodeLifecycle",
		Default: "true",
		Doc:     "Whether a cloud controller deletes an unready Node whose server has gone, and taints one whose server is stopped.",
	}
)

// Switches lists the world's own switches, which hold on every cloud.
func Switches() []catalog.Switch {
	return []catalog.Switch{cloudNodeLifecycle, nodeMonitorGrace, scaleInOrder}
}

const (
	// registerLead is how long a new Node is there before it is Ready.
	registerLead = 10 * time.Second
	// cloudCheckPeriod is how often the cloud controller looks at unready Nodes.
	cloudCheckPeriod = 5 * time.Second
)

type kubelet struct {
	// up is set once it can register, and booted once it can be Ready.
	up, booted bool
	// onTime is set if no fault kept it from coming up, or made it late.
	onTime bool
	// readyAt is when it can first be Ready, or Never.
	readyAt time.Duration
	// heard is set while the control plane hears from it.
	heard           bool
	silence         *Timer
	stoppedByOutage bool
	// evicting and seenStopped call for the NoExecute and the shutdown taint.
	evicting, seenStopped bool
}

// Booting reports whether the server is on its way to registering its Node on time.
func (s *Server) Booting() bool { return s.kubelet.onTime && !s.kubelet.up }

func (w *World) boot(s *Server) {
	bootTime := s.Group.Spec.BootTime
	never, neverReady := false, false
	for _, f := range slices.Clone(w.faults) {
		if f.Kind != NeverJoin && f.Kind != NeverReady && f.Kind != SlowJoin || !f.covers(s.Group, s.Zone, s) {
			continue
		}
		f.Fire()
		never, neverReady = never || f.Kind == NeverJoin, neverReady || f.Kind == NeverReady
		bootTime += f.Delay
		f.Count--
		if f.Count == 0 {
			w.End(f)
		}
	}
	if never {
		return
	}
	s.kubelet.onTime = bootTime == s.Group.Spec.BootTime
	w.As(Cause{}, func() {
		w.After(bootTime-min(registerLead, bootTime/4), func() { s.kubelet.up = true; w.syncKubelet(s) })
		s.kubelet.readyAt = Never
		if !neverReady {
			s.kubelet.readyAt = w.now + bootTime
			w.After(bootTime, func() { s.kubelet.booted = true; w.syncKubelet(s) })
		}
	})
}

// syncKubelet acts on a change in whether a server's kubelet reaches the control plane.
func (w *World) syncKubelet(s *Server) {
	k := &s.kubelet
	k.heard = s.running && k.up && w.fault(SilentKubelet, s.Group, s.Zone, s) == nil &&
		w.ZoneFault(s.Zone, ZoneSplit) == nil
	if s.LastNode == nil {
		if k.heard {
			w.register(s, w.now)
		}
		return
	}
	w.refreshPods(s.LastNode)
	n := s.Node
	switch {
	case n == nil:
	case k.heard:
		k.silence.Stop()
		k.evicting, k.seenStopped = false, false
		if k.booted {
			w.setReady(n, True)
		} else {
			w.setReady(n, False)
		}
		w.resumePods(n)
		w.releaseEvictions()
	case n.Ready == Unknown:
		w.checkInCloud(n)
	case !k.silence.Active():
		k.silence = w.After(w.Model.Duration(nodeMonitorGrace), func() { w.loseContact(n) })
	}
}

func (w *World) loseContact(n *Node) {
	if n.Removed {
		return
	}
	w.setReady(n, Unknown)
	w.checkInCloud(n)
	z := w.zone(n.Server.Zone)
	z.waiting = append(z.waiting, n)
	w.releaseEvictions()
}

// checkInCloud is the cloud node lifecycle controller's next look at an unready Node.
func (w *World) checkInCloud(n *Node) {
	if !w.Model.Bool(cloudNodeLifecycle) {
		return
	}
	w.After(cloudCheckPeriod-w.now%cloudCheckPeriod, func() {
		switch s := n.Server; {
		case n.Removed || n.Ready == True:
		case !s.exists:
			w.DeleteNode(n)
		case !s.running:
			s.kubelet.seenStopped = true
			w.syncTaints(n)
		}
	})
}
