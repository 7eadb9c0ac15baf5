package checks

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var noNeedlessDisruption = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "no-needless-disruption",
		Promise:  "The autoscaler ends a pod only to free its node, and does not keep doing so in vain.",
		Settings: []string{"within"},
	},
	Start: always(checkNoNeedlessDisruption),
}

// A pod and its successors may be ended in vain fruitlessTries times within fruitlessWindow.
const (
	fruitlessTries  = 3
	fruitlessWindow = time.Hour
)

// disruption is the end of a pod on some server.
type disruption struct {
	at     time.Duration
	server *world.Server
	spell  *calmSpell
}

func checkNoNeedlessDisruption(check *judge.Check) {
	var unchosen judge.ServerDeadlines
	byLineage, calm := map[int][]disruption{}, newCalm(check)
	check.On(func(c *judge.Change) {
		if !c.Disrupts {
			return
		}
		check.Judged = true
		p, s := c.Pod, c.Pod.Node.Server
		if !s.State.Live {
			return
		}
		if !leaving(check, s) {
			unchosen.Watch(s, func() *judge.Deadline {
				return check.NewDeadline(s.Group, judge.Remove, setting(check.Settings.Within, 10*time.Minute), func() string {
					return fmt.Sprintf("it ended the pod %s, and has neither marked nor removed its node %s", p.Name, s.Name)
				})
			})
		}
		if hindrance := check.Hindrance(s.Group); hindrance != "" {
			check.Skip("it ended a pod under " + hindrance)
		} else {
			byLineage[p.Lineage] = judgeRepeats(calm, p, byLineage[p.Lineage])
		}
	})
	check.OnChanged(func() {
		unchosen.Settle(func(s *world.Server) (watched, active bool) { return s.State.Live && !leaving(check, s), true })
	})
}

func leaving(check *judge.Check, s *world.Server) bool {
	_, removing := check.Removing(s)
	return removing || s.State.Chosen
}

// judgeRepeats holds the end of a pod against those of its predecessors, and returns all that still count.
func judgeRepeats(calm *calm, p *world.Pod, earlier []disruption) []disruption {
	now, s := calm.World.Now(), p.Node.Server
	earlier = slices.DeleteFunc(earlier, func(d disruption) bool {
		freed := !d.server.State.Live || d.server.NodeClaim != nil && d.server.NodeClaim.Deleting
		return freed || now-d.at > fruitlessWindow || d.spell != calm.of(d.server.Group)
	})
	if len(earlier) < fruitlessTries {
		return append(earlier, disruption{now, s, calm.of(s.Group)})
	}
	calm.Violate(
		s.Group,
		"it ended the pod %s on %s. It had ended %s in its place in the last %s, and removed none of their nodes",
		p.Name,
		s.Name,
		prose.Plural(len(earlier), "pod"),
		prose.Rounded(now-earlier[0].at),
	)
	return nil
}
