package cluster

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// OrphanGrace is how long pod garbage collection leaves the pods of a missing Node.
const OrphanGrace = 50 * time.Second

func (cl *Cluster) collectOrphans(n *world.Node) {
	if len(n.Pods) == 0 {
		return
	}
	cl.After(OrphanGrace, func() {
		for _, p := range slices.Clone(n.Pods) {
			p.Ousted = "DeletionByPodGC"
			cl.removePod(p)
		}
	})
}
