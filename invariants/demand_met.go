package invariants

import (
	"cmp"
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var demandMet = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "demand-met",
		Promise:  "No pod stays pending for long while a group with room to grow could take it.",
		Settings: []string{"within"},
	},
	NeedsLoop: true,
	Start:     always(checkDemandMet),
}

// demandWait follows one workload's pods that one group could help.
type demandWait struct {
	*judge.Deadline
	workload *world.Workload
	// pod is the oldest of them, or the last that there was.
	pod *world.Pod
}

func checkDemandMet(check *judge.Check) {
	var waits []*demandWait
	fits, offers := newFits(check.World), newOffers(check)
	check.On(func(c *judge.Change) {
		if c.Kind != world.GroupCreated {
			return
		}
		g, p := c.Group, check.Policy(c.Group)
		pooled := check.World.Manifests.Pool(g.Name) != nil
		for _, wl := range check.World.Workloads {
			// An autoscaler cannot aim at one zone of a group, so the pod must suit them all.
			if (pooled || fits.suits(wl, g)) && (p.Covers == nil || p.Covers(&wl.Workload)) {
				waits = append(waits, newDemandWait(check, wl, g))
			}
		}
	})
	check.OnChanged(func() {
		for _, w := range waits {
			wl, g := w.workload, w.Group
			var pod *world.Pod
			switch {
			case wl.Pending == 0 || !check.Tends(g):
			case g.Pool != nil:
				pod = offers.firstHelped(wl, g)
			case canGrow(check, g) || withheld(check, wl.Queue[0], g) != nil:
				pod = fits.firstHelped(wl, g)
			}
			w.pod = cmp.Or(pod, w.pod)
			w.Set(pod != nil)
		}
	})
}

func newDemandWait(check *judge.Check, wl *world.Workload, g *world.Group) *demandWait {
	w, p := &demandWait{workload: wl}, check.Policy(g)
	within := max(timeToGrow(p), p.JoinTimeout+p.Backoff+p.Retry) + g.JoinTime()
	if p.PodDelay != nil {
		within += p.PodDelay(&wl.Workload)
	}
	w.Deadline = check.NewDeadline(g, judge.Grow, setting(check.Settings.Within, within), func() string {
		pod := fmt.Sprintf("the pod %s (1 of %d waiting), which has been pending", w.pod.Name, wl.Pending)
		if g.Pool != nil {
			return g.Name + " could launch a node for " + pod
		}
		if s := withheld(check, w.pod, g); s != nil && !canGrow(check, g) {
			return fmt.Sprintf("it has itself closed %s to %s", s.Name, pod)
		}
		return fmt.Sprintf("%s, at %d of at most %d, could grow for %s", g.Name, g.Target, check.Bounds(g).Max, pod)
	})
	w.NotBefore = func() time.Duration { return w.pod.Queued }
	w.Advice = func() string { return templateFlaw(check.World, wl, g) }
	return w
}

// templateFlaw says how the template of an empty group hides that its nodes would take a workload's pods.
func templateFlaw(w *cluster.Cluster, wl *world.Workload, g *world.Group) string {
	if g.Spec.Template == nil || g.Pool != nil || g.Count.Nodes > 0 {
		return ""
	}
	lacks := func(what, tag, key string) string {
		if tag != "" {
			what += ", for which it needs the tag " + tag + key
		}
		return "Its template lacks the " + what
	}
	told, truth := w.Template(g), w.NewNodes(g)[0]
	for _, key := range wl.RequiredKeys() {
		if value, has := truth.Labels[key]; has && told.Labels[key] != value && !wl.Accepts(told) {
			return lacks("label "+key+"="+value, w.Naming.LabelTag, key)
		}
	}
	for _, name := range wl.ExtendedResources() {
		if g.Spec.Template.Resources[name] == 0 {
			return lacks("resource "+name, w.Naming.ResourceTag, name)
		}
	}
	for _, taint := range told.Taints {
		if wl.Toleration(taint) == nil {
			return "Its template has the taint " + taint.Key + ", which its nodes do not"
		}
	}
	return ""
}

func timeToGrow(p *autoscaler.Policy) time.Duration { return max(time.Hour, 2*p.ScaleUpDelay) }

func canGrow(check *judge.Check, g *world.Group) bool {
	return check.MayGrow(g) && (g.Count.Ready > 0 || !check.Policy(g).NotFromZero)
}

// withheld returns a server that would take a pod, but that the autoscaler has
// deleted its Node, or closed that by a taint, a cordon or a label. It can undo that, whatever the maximum.
func withheld(check *judge.Check, p *world.Pod, g *world.Group) *world.Server {
	for _, s := range g.Servers {
		if !s.State.Live || !s.State.Running {
			continue
		}
		if check.DeletedNode(s) ||
			s.State.Working && check.EditedAlone(s) && !s.Node.Starting() &&
				!p.Workload.Accepts(s.Node.NodeSpec) && check.World.HasPlaceFor(p, s.Node) {
			return s
		}
	}
	return nil
}
