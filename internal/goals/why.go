package goals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/world"
)

// This file says, in the owner's words, what ended a pod and what holds a node. why_pod.go says why a pod waits.

// sentences joins causes, none of which has a capital or a full stop of its own.
func sentences(causes []string) string {
	if len(causes) == 0 {
		return "nothing in the cluster or the cloud stands in the way, and the autoscaler has not acted"
	}
	return strings.Join(slices.Compact(causes), "; ")
}

// someOf lists the first few.
func someOf(all []string) string {
	const most = 3
	if len(all) > most {
		all = append(all[:most:most], fmt.Sprintf("%d more", len(all)-most))
	}
	return strings.Join(all, ", and ")
}

// inWords says what a fault does, and names its step. It is empty for one that shows only in requests.
func (o *Owner) inWords(f *world.Fault) string {
	capacity := strings.Join(strings.Fields(f.CapacityType+" "+f.InstanceType+" "+f.Reason), " ")
	words := map[world.FaultKind]string{
		world.ZoneOutage:    "zone " + f.Zone + " is down",
		world.ZoneSplit:     "zone " + f.Zone + " is cut off",
		world.Stockout:      "the cloud is out of " + capacity,
		world.NeverJoin:     "new servers never join",
		world.NeverReady:    "new nodes never turn Ready",
		world.SlowJoin:      "new servers join late",
		world.SilentKubelet: "its kubelet is silent",
		world.Hold:          "something holds the deletion",
	}[f.Kind]
	if f.Kind == world.Restart {
		words = o.WhoAll(f.Clients) + " is not running"
	}
	if words == "" {
		return ""
	}
	return words + " (" + f.String() + ")"
}

// faults puts into words those of some kinds that afflict any of a group's servers.
func (o *Owner) faults(servers []*world.Server, kinds ...world.FaultKind) (causes []string) {
	tender := cmp.Or(servers[0].Group.Tender, o.Programs[0])
	for _, f := range o.FaultsOn(servers[0].Group) {
		if slices.Contains(kinds, f.Kind) && slices.ContainsFunc(servers, f.Covers) && f.Concerns(tender) {
			causes = append(causes, o.inWords(f))
		}
	}
	return causes
}

// The next two are called for every pod that ends, so they leave the wording until it is needed.

func (o *Owner) whoEvicted(p *world.Pod, cause world.Cause) func() string {
	purpose := ""
	if p.Node != nil {
		purpose = ", to remove " + p.Node.Server.Name
		if c := p.Node.Server.NodeClaim; c.Leaving() {
			purpose += " as " + cmp.Or(c.Why, c.Disruption)
		}
	}
	return func() string {
		switch {
		case cause.Client != nil && !cause.Client.Program.Principal.Scales:
			return o.Who(cause.Client)
		case cause.Actor == world.Autoscaler:
			return o.Who(cause.Client) + purpose
		case cause.Step != nil:
			return "`" + o.StepText(cause.Step) + "`"
		}
		return "the cloud" + purpose
	}
}

func (o *Owner) whatEnded(p *world.Pod, cause world.Cause) func() string {
	evictor, s := o.whoEvicted(p, cause), p.Node.Server
	// A pod that was lost with its node may still be evicted from there later.
	p = new(*p)
	return func() string {
		by := "the " + cause.Actor.String()
		if cause.Step != nil {
			by = "`" + o.StepText(cause.Step) + "`"
		} else if cause.Client != nil {
			by = o.Who(cause.Client)
		}
		switch {
		case p.Evicted && len(p.Revision.Budgets) == 0:
			return fmt.Sprintf("%s was evicted by %s, and has no disruption budget", p.Name, evictor())
		case p.Evicted:
			return fmt.Sprintf(
				"%s was evicted by %s, which the budget %s allowed",
				p.Name,
				evictor(),
				p.Revision.Budgets[0].Name,
			)
		case p.Preempted:
			return p.Name + " was preempted by a pod of higher priority"
		case p.Superseded:
			return p.Name + " was ended by the rollout that began with " + by
		case p.Unwanted:
			return p.Name + " was ended by its own controller, after " + by
		}
		return fmt.Sprintf("%s was lost on %s, through %s", p.Name, s.Name, by)
	}
}

// whyHeld says what keeps a node that is due to go for some reason.
func (o *Owner) whyHeld(s *world.Server, reason string) (causes []string) {
	g, keeps := s.Group, o.Policy(s.Group).PodOptedOut
	if o.OptedOut(s) {
		causes = append(causes, "an annotation on "+s.Name+" forbids its removal")
	}
	for _, p := range s.LastNode.Pods {
		var cause string
		switch budgets := p.Revision.Budgets; {
		case p.Workload.Daemon() || p.Terminating || len(causes) > 1:
		case keeps != nil && keeps(&p.Revision.Workload):
			cause = "the pods of " + p.Workload.Name + " have opted out of eviction"
		case p.Protected() && len(budgets) > 1:
			cause = "the pods of " + p.Workload.Name + " are under two disruption budgets, so none can be evicted"
		case p.Protected():
			now := budgets[0].Now()
			cause = fmt.Sprintf("the disruption budget %s allows no eviction: it needs %d ready, and has %d",
				budgets[0].Name, now.Desired, now.Healthy)
		}
		if cause != "" && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	if g.Pool != nil && !s.NodeClaim.Leaving() && g.Pool.Budget(reason, o.Time(o.Now()), g.Count.Nodes) == 0 {
		causes = append(causes, "the budgets of the NodePool "+g.Name+" allow no disruption")
	}
	if slices.Contains(g.Spec.SuspendedProcesses, "Terminate") {
		causes = append(causes, g.Name+" has its process Terminate suspended")
	}
	objects := []corev1.ObjectReference{about("Node", "", s.LastNode.Name)}
	if s.NodeClaim != nil {
		objects = append(objects, about("NodeClaim", "", s.NodeClaim.Name))
	}
	faults := o.faults(
		[]*world.Server{s},
		world.Hold,
		world.ZoneOutage,
		world.ZoneSplit,
		world.SilentKubelet,
		world.Restart,
	)
	if reason != world.Empty && len(causes) == 0 {
		faults = append(faults, o.faults([]*world.Server{s}, world.Stockout, world.NeverJoin, world.NeverReady)...)
	}
	return slices.Concat(causes, faults, o.witness.trouble(), o.witness.remark(objects...))
}
