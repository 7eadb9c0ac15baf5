package sim

import (
	"fmt"

	"github.com/simrun/simrun/internal/world"
)

// describe puts a change into words, or returns "" for one that a trace leaves out.
func describe(w *world.World, c *world.Change) (EventKind, string) {
	switch g := c.Group; {
	case c.Pod != nil:
		if by := c.Cause.Client; by != nil && len(w.Clients) > 1 && c.Kind == world.PodTerminating && c.Pod.Evicted {
			return EventPod, describePod(c) + " by " + by.Name()
		}
		return EventPod, describePod(c)
	case c.Server != nil:
		if text := describeServer(c); text != "" {
			return EventChange, c.Server.Name + " " + text
		}
	case c.NodeClaim != nil:
		return EventChange, describeNodeClaim(c)
	case c.Kind == world.PoolChanged:
		return EventChange, "the NodePool " + g.Name + " is edited"
	case c.Kind == world.GroupCreated:
		return EventChange, fmt.Sprintf("%s is created at %d", g.Name, g.Target)
	case c.Kind == world.GroupDeleted:
		return EventChange, g.Name + " is deleted"
	case c.Kind == world.TargetChanged:
		return EventChange, fmt.Sprintf("%s target %d -> %d", g.Name, c.From, c.To)
	case c.Kind == world.BoundsChanged:
		return EventChange, fmt.Sprintf("%s now has minimum %d, maximum %d", g.Name, g.Min, g.Max)
	case c.Kind == world.PauseChanged && g.Paused:
		return EventChange, g.Name + " is paused"
	case c.Kind == world.PauseChanged:
		return EventChange, g.Name + " is no longer paused"
	case c.Kind == world.LaunchRefused:
		return EventChange, fmt.Sprintf("%s fails to launch a server (%s)", g.Name, c.Text)
	case c.Kind == world.ClaimChanged && c.Claim.Volume != nil:
		return EventChange, "the claim " + c.Claim.Name + " gets its volume"
	case c.Kind == world.WorkloadScaled:
		return EventChange, c.Text
	case c.Kind == world.JobFailed:
		return EventChange, "the Job " + c.Revision.Controller + " gives up: " + c.Text
	case c.Kind == world.StepFired:
		return EventStep, c.Text
	case c.Kind == world.Exited:
		return EventProcess, w.Who(c.Cause.Client) + " exits: " + c.Text
	case c.Kind == world.Crashed:
		return EventProcess, w.Who(c.Cause.Client) + " crashes: " + c.Text
	case c.Kind == world.Elected:
		return EventProcess, w.Who(c.Cause.Client) + " takes the lease, and leads"
	}
	return "", ""
}

func describeServer(c *world.Change) string {
	was, now := c.Was, c.Server.State
	switch c.Kind {
	case world.ServerLaunched:
		if !now.Member {
			return "is launched, outside its group"
		}
		if c.Group.Pool != nil {
			return "is launched as " + machineOf(c.Server)
		}
		return "is launched"
	case world.ServerAttached:
		return "is attached to its group"
	case world.ServerStopped:
		return "stops"
	case world.ServerStarted:
		return "runs again"
	case world.ReclaimNoticed:
		return "gets notice that it will be reclaimed"
	case world.DeletionBegan:
		if was.Working && !c.Removal.Chosen {
			return "is being deleted: the cloud picked it, and it was working"
		}
		return "is being deleted"
	case world.ServerDestroyed:
		if !now.Deleting && now.Member && c.Group.Pool == nil {
			return "is destroyed, but its group still lists it"
		}
		return "is gone"
	case world.ServerUnlisted:
		if (now.Exists || !now.Deleting) && c.Group.Pool == nil {
			return "is no longer listed"
		}
		return ""
	case world.NodeRegistered:
		return "registers its Node"
	case world.NodeRemoved:
		return "loses its Node"
	case world.NodeChanged:
		if c.Text != "" {
			return c.Text
		}
	}
	return describeState(was, now)
}

// machineOf says what a pool's server is, as in "m5.xlarge, spot, in zone a".
func machineOf(s *world.Server) string {
	return s.Shaped().InstanceType + ", " + s.Shaped().CapacityType() + ", in zone " + s.Zone
}

func describeNodeClaim(c *world.Change) string {
	claim := c.NodeClaim
	name := "the claim " + claim.Name
	if claim.Server != nil {
		name = "the claim of " + claim.Server.Name
	}
	switch c.Kind {
	case world.NodeClaimCreated:
		return name + " is created"
	case world.NodeClaimLaunched:
		return "the claim " + claim.Name + " gets " + claim.Server.Name
	case world.NodeClaimDisrupted:
		return name + " is chosen for disruption: " + claim.Disruption
	case world.NodeClaimDeleted:
		return name + " is deleted: " + claim.Why
	case world.NodeClaimRemoved:
		return name + " is gone"
	}
	return ""
}

// phase sums up a server for its lane in a report.
func phase(s *world.Server) string {
	switch now := s.State; {
	case !now.Exists:
		return "gone"
	case now.Deleting:
		return "deleting"
	case now.Marked:
		return "marked"
	case now.Working:
		return "ready"
	case now.Running && (s.LastNode == nil || s.Node != nil && s.Node.Ready == world.False):
		return "booting"
	}
	return "unready"
}

func describeState(was, now world.State) string {
	for _, flag := range []struct {
		was, now   bool
		set, unset string
	}{
		{was.Ready, now.Ready, "is Ready", "is no longer Ready"},
		{was.Marked, now.Marked, "is marked for deletion", "is no longer marked"},
		{was.Cordoned, now.Cordoned, "is cordoned", "is no longer cordoned"},
	} {
		if flag.now && !flag.was {
			return flag.set
		}
		if flag.was && !flag.now {
			return flag.unset
		}
	}
	return ""
}

func describePod(c *world.Change) string {
	p := c.Pod
	what := ""
	switch {
	case c.Kind == world.PodCreated:
		what = "is created"
	case c.Kind == world.PodUnschedulable && p.Nominated != nil:
		what = "waits for pods to leave " + p.Nominated.Server.Name
	case c.Kind == world.PodUnschedulable:
		what = "fits no node"
	case c.Kind == world.PodBound:
		what = "is bound to " + p.Node.Server.Name
	case c.Kind == world.PodTerminating && p.Evicted:
		what = "is evicted"
	case c.Kind == world.PodTerminating && p.Preempted:
		what = "is preempted"
	case c.Kind == world.PodTerminating && p.Superseded:
		what = "makes way for a rollout"
	case c.Kind == world.PodTerminating:
		what = "is terminating"
	case c.Kind == world.PodRemoved && p.Finished:
		what = "completes"
	case c.Kind == world.PodRemoved:
		what = "is gone"
	case !p.Running:
		what = "does not run"
	case !p.Ready:
		what = "runs, and is not ready"
	default:
		what = "runs"
	}
	return "pod " + p.Name + " " + what
}
