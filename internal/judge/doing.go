package judge

import (
	"time"

	"github.com/simrun/simrun/internal/world"
)

// doings remembers, for each server, what the autoscaler did to it and what others did.
type doings struct {
	// cordoned is set if the autoscaler itself cordoned the Node, and nodeDeleted if it deleted that while the
	// server was meant to stay.
	cordoned, nodeDeleted bool
	// edited is set once it has changed the Node, and editedByStep once a step has.
	edited, editedByStep bool
	marking              *Marking
	// marked is when anyone last marked it, and markSays the earliest time that the mark itself can record.
	marked, markSays time.Duration
}

// Marking is a stretch of time in which the autoscaler had a node marked or cordoned.
type Marking struct {
	// Until is Never while that lasts.
	From, Until time.Duration
}

func (j *Judge) noteDoing(c *Change) {
	s, now := c.Server, j.World.Now()
	if c.Kind == world.Answered {
		j.resends.note(c.Request, now)
	}
	if s == nil {
		return
	}
	d, own := j.doings[s], c.ByAutoscaler()
	wasLeaving := c.Was.Marked || c.Was.Cordoned && d.cordoned
	if s.State.Cordoned && !c.Was.Cordoned {
		d.cordoned = own
	}
	if s.State.Marked && !c.Was.Marked {
		// Someone else's mark carries whatever time they gave it.
		d.marked, d.markSays = now, -world.Never/2
		if r := c.Cause.Request; r != nil {
			// A mark records whole seconds, from a moment before its request first went out.
			d.markSays = j.resends.firstSent(r).Truncate(time.Second) - time.Second
		}
	}
	switch leaving := s.State.Marked || s.State.Cordoned && d.cordoned; {
	case leaving && !wasLeaving && own:
		d.marking = &Marking{From: now, Until: world.Never}
	case !leaving && wasLeaving && d.marking != nil && own:
		d.marking.Until = now
	case !leaving && wasLeaving && d.marking != nil:
		// It need not notice that someone took its mark off, and may go on with the drain.
		d.marking.Until = now + j.Policy(s.Group).MarkGrace
	}
	switch {
	case c.Kind == world.NodeChanged:
		d.edited, d.editedByStep = d.edited || own, d.editedByStep || c.ByStep() && c.Was.Ready == s.State.Ready
	case c.Kind == world.NodeRemoved && own && s.State.Live && s.State.Running:
		d.nodeDeleted = true
	}
	j.doings[s] = d
}

// resends follows each write to the cluster that faults are failing, from its first attempt.
type resends map[string]stretch

func (all resends) note(r *world.Request, now time.Duration) {
	switch {
	case r.Op.Cloud || !r.Op.Write:
	case r.FailedByFault:
		all[r.Op.Name+" "+r.Summary] = stretch{all.firstSent(r), now}
	case len(all) > 0:
		delete(all, r.Op.Name+" "+r.Summary)
	}
}

func (all resends) firstSent(r *world.Request) time.Duration {
	if run, failing := all[r.Op.Name+" "+r.Summary]; failing && r.Sent-run.until <= resendPause {
		return run.from
	}
	return r.Sent
}

// MarkAge is the greatest age that a server's latest mark can give for itself.
func (j *Judge) MarkAge(s *world.Server) time.Duration { return j.World.Now() - j.doings[s].markSays }

// CordonedByOthers reports whether someone else has cordoned the node, which an autoscaler may take as "hands off".
func (j *Judge) CordonedByOthers(s *world.Server) bool {
	return s.State.Cordoned && !j.doings[s].cordoned
}

// DeletedNode reports whether the autoscaler has deleted the Node of a server that ran and was to stay.
func (j *Judge) DeletedNode(s *world.Server) bool { return j.doings[s].nodeDeleted }

// EditedAlone reports whether the autoscaler has changed the server's Node, and no step has.
func (j *Judge) EditedAlone(s *world.Server) bool {
	return j.doings[s].edited && !j.doings[s].editedByStep
}

// Removing reports whether, for all that the autoscaler need know, it has the node marked or
// cordoned, and since when. If not, the time is now.
func (j *Judge) Removing(s *world.Server) (since time.Duration, removing bool) {
	now := j.World.Now()
	if m := j.doings[s].marking; m != nil && m.Until >= now-FreshSight-j.Lag() {
		return m.From, true
	}
	return now, false
}

// InCall reports whether a call step's request set the change off.
func (c *Change) InCall() bool { return c.Cause.Request != nil && c.Cause.Request.InCall }

// upsets picks the groups that someone other than the autoscaler's loop has changed, or returns nil.
func upsets(c *Change) func(*world.Group) bool {
	upset := c.Server != nil && c.ByStep()
	switch other := !c.ByAutoscaler() || c.InCall(); c.Kind {
	case world.GroupCreated, world.GroupDeleted:
		return everyGroup
	case world.BoundsChanged, world.PauseChanged, world.TargetChanged, world.PoolChanged, world.PriceChanged:
		upset = other
	case world.DeletionBegan:
		upset = other && c.Was.Working
	}
	if !upset {
		return nil
	}
	return func(g *world.Group) bool { return g == c.Group }
}

// disrupts reports whether the autoscaler ends a serving pod through Kubernetes: by evicting or deleting
// it, by a taint, or by deleting its Node. What a pod's successor then preempts is the scheduler's doing.
func disrupts(c *Change) bool {
	return c.Cut && c.Kind != world.PodChanged && c.ByAutoscaler() && !c.Pod.Preempted && !c.InCall()
}
