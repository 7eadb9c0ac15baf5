package world

// Removal says how a server's deletion came about.
type Removal struct {
	// Shrink is set if the cloud removes it to meet a lowered target, named or not. It is then put
	// down to whoever lowered the target. Otherwise it is put down to the present cause, so a fake
	// that replaces a server of its own accord does that As the cloud.
	Shrink bool
	// Drains is set if the cloud evicts the pods before it stops the server.
	Drains bool
	// Chosen is filled in by the world: s was chosen when the target was lowered, or is now.
	Chosen bool
}

// A removal is BeginDelete, WhenReleased, PowerOff, Destroy and Unlist. Each does nothing if it is
// done already. Terminate runs them all at the group's pace.

// BeginDelete starts the removal of s, which stays listed.
func (w *World) BeginDelete(s *Server, how Removal) {
	if s.deleting || !s.exists && !s.member {
		return
	}
	cause := w.cause
	if how.Shrink {
		cause = s.Group.takeShrinkage(s)
	}
	how.Chosen = s.State.Chosen || how.Shrink && s.chosenAtDecrement
	s.deleting = true
	w.As(cause, func() { w.touch(s, Change{Kind: DeletionBegan, Removal: how}) })
}

// Terminate begins the deletion of s, waits out any hold, stops it, and after the group's delete
// time destroys and unlists it. Then it calls gone, which may be nil.
func (w *World) Terminate(s *Server, how Removal, gone func()) {
	w.BeginDelete(s, how)
	w.WhenReleased(s, func() {
		w.PowerOff(s)
		w.After(s.Group.Spec.DeleteTime, func() {
			w.Destroy(s)
			w.Unlist(s)
			if gone != nil {
				gone()
			}
		})
	})
}

// PowerOff stops a server. Its pods stop, and its Node follows when the control plane notices.
func (w *World) PowerOff(s *Server) {
	s.stoppedByOutage = false
	if s.running {
		s.running = false
		w.touch(s, Change{Kind: ServerStopped})
		w.Kubelets.Sync(s)
	}
}

// PowerOn starts a server that exists.
func (w *World) PowerOn(s *Server) {
	if s.exists && !s.running {
		s.running = true
		w.touch(s, Change{Kind: ServerStarted})
		w.Kubelets.Sync(s)
	}
}

// Destroy ends the machine. Its group lists it until Unlist. A fake learns of a server destroyed
// behind its back from a ServerDestroyed whose server is not Deleting.
func (w *World) Destroy(s *Server) {
	if !s.exists {
		return
	}
	s.exists, s.running = false, false
	s.Group.Count.Removed++
	w.touch(s, Change{Kind: ServerDestroyed})
	w.Kubelets.Sync(s)
}

// Unlist takes a server out of its group.
func (w *World) Unlist(s *Server) {
	if s.member {
		s.member = false
		w.touch(s, Change{Kind: ServerUnlisted})
	}
}

// Detach takes a running server out of its group for good, and sets the target that is left.
func (w *World) Detach(s *Server, target int) {
	s.Detached = true
	w.Unlist(s)
	w.SetTarget(s.Group, target)
}

// NoticeReclaim announces that the cloud will take a server back.
func (w *World) NoticeReclaim(s *Server) {
	s.Reclaimed = true
	w.touch(s, Change{Kind: ReclaimNoticed})
	w.Kubelets.Warn(s)
}
