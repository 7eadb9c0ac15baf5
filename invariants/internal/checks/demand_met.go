package checks

import (
	"cmp"
	"fmt"
	"slices"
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
	// pod is the oldest of them, or the last that there was.
	pod *world.Pod
}

// demands holds a workload's waits, for those of the first so many groups that could help it.
type demands struct {
	waits  []*demandWait
	groups int
	listed bool
}

func checkDemandMet(check *judge.Check) {
	var waiting []*world.Revision
	of := map[*world.Revision]*demands{}
	fits, offers := newFits(check.World), newOffers(check)
	check.On(func(c *judge.Change) {
		if c.Kind == world.PodUnschedulable && !c.Workload.Daemon() {
			wl := c.Pod.Revision
			of[wl] = cmp.Or(of[wl], &demands{})
			if !of[wl].listed {
				of[wl].listed, waiting = true, append(waiting, wl)
			}
		}
	})
	check.OnChanged(func() {
		waiting = slices.DeleteFunc(waiting, func(wl *world.Revision) bool {
			d := of[wl]
			for _, g := range check.World.Groups[d.groups:] {
				// An autoscaler cannot aim at one zone of a group, so the pod must suit them all.
				if covers := check.Policy(
					g,
				).Covers; (g.Pool != nil || fits.suits(wl, g)) &&
					(covers == nil || covers(&wl.Workload)) {
					d.waits = append(d.waits, newDemandWait(check, wl, g))
				}
			}
			for _, w := range d.waits {
				var pod *world.Pod
				switch g := w.Group; {
				case wl.Pending == 0 || !check.Tends(g):
				case g.Pool != nil:
					pod = firstPod(wl, func(p *world.Pod) bool { return offers.helps(p, g) })
				case !fits.suits(wl, g):
				case canGrow(check, g) || withheld(check, wl.Queue[0], g) != nil:
					pod = firstPod(wl, func(p *world.Pod) bool { return fits.everyNewNode(p, g) })
				}
				w.pod = cmp.Or(pod, w.pod)
				w.Set(pod != nil)
			}
			d.groups, d.listed = len(check.World.Groups), wl.Pending > 0
			return !d.listed
		})
	})
}

// firstPod returns the oldest of a workload's pending pods that can be helped, or nil. Only volumes tell them apart.
func firstPod(wl *world.Revision, helped func(*world.Pod) bool) *world.Pod {
	for _, p := range wl.Queue {
		if helped(p) {
			return p
		} else if len(p.Claims) == 0 {
			break
		}
	}
	return nil
}

func newDemandWait(check *judge.Check, wl *world.Revision, g *world.Group) *demandWait {
	w, p := &demandWait{}, check.Policy(g)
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
func templateFlaw(w *cluster.Cluster, wl *world.Revision, g *world.Group) string {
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
				!p.Revision.Accepts(s.Node.NodeSpec) && check.World.HasPlaceFor(p, s.Node) {
			return s
		}
	}
	return nil
}
