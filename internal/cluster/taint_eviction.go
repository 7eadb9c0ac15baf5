package cluster

import (
	"time"

	"github.com/simrun/simrun/internal/world"
)

func (cl *Cluster) evictIntolerant(n *world.Node) {
	for _, p := range n.Pods {
		cl.checkTolerations(p)
	}
}

// checkTolerations is the taint eviction controller. It heeds no disruption budget.
func (cl *Cluster) checkTolerations(p *world.Pod) {
	r := cl.runtimeOf(p)
	stay := world.Never
	for _, taint := range p.Node.Taints {
		if taint.Effect != world.NoExecute {
			continue
		}
		if t := p.Revision.Toleration(taint); t == nil {
			stay = 0
		} else if seconds := t.TolerationSeconds; seconds != nil {
			stay = min(stay, time.Duration(min(max(*seconds, 0), 1<<32))*time.Second)
		}
	}
	if stay == world.Never || stay == 0 {
		r.taintExpiry.Stop()
	}
	if stay != world.Never && !r.taintExpiry.Active() {
		cl.As(cl.stateOf(p.Node).evictingCause, func() {
			r.taintExpiry = cl.After(stay, func() {
				if !p.Terminating {
					p.Ousted = "DeletionByTaintManager"
					cl.DeletePod(p, p.Revision.Grace())
				}
			})
		})
	}
}
