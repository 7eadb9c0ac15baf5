package world

import (
	"slices"
	"time"
)

// Kubelets is how the cluster hears what becomes of the servers.
type Kubelets interface {
	// Adopt gives a server that is there before time 0 its Ready Node.
	Adopt(*Server)
	// Boot has a new server join, so much later than its group's boot time.
	Boot(s *Server, delay time.Duration, neverReady bool)
	// Sync follows a change in whether a server runs, or reaches the control plane.
	Sync(*Server)
	// Warn passes on the notice that the cloud will take a server back.
	Warn(*Server)
}

// Kubelet is how far a server's kubelet has come.
type Kubelet struct {
	// Up is set once it can register, and Booted once it can be Ready.
	Up, Booted bool
	// OnTime is set if no fault kept it from coming up, or made it late.
	OnTime bool
	// ReadyAt is when it can first be Ready, or Never.
	ReadyAt time.Duration
	// Heard is set while the control plane hears from it.
	Heard bool
}

// Booting reports whether the server is on its way to registering its Node on time.
func (s *Server) Booting() bool { return s.Kubelet.OnTime && !s.Kubelet.Up }

// CutOff reports whether a fault keeps the server's kubelet from the control plane.
func (w *World) CutOff(s *Server) bool {
	return w.fault(SilentKubelet, s.Group, s.Zone, s) != nil || w.ZoneFault(s.Zone, ZoneSplit) != nil
}

func (w *World) boot(s *Server) {
	var delay time.Duration
	never, neverReady := false, false
	for _, f := range slices.Clone(w.faults) {
		if f.Kind != NeverJoin && f.Kind != NeverReady && f.Kind != SlowJoin || !f.covers(s.Group, s.Zone, s) {
			continue
		}
		f.Fire()
		never, neverReady = never || f.Kind == NeverJoin, neverReady || f.Kind == NeverReady
		delay += f.Delay
		f.Count--
		if f.Count == 0 {
			w.End(f)
		}
	}
	if !never {
		w.Kubelets.Boot(s, delay, neverReady)
	}
}
