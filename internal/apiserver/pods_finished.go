package apiserver

import (
	"slices"

	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/world"
)

// mostFinished is how many finished pods the pod garbage collector lets a cluster keep.
const mostFinished = 12_500

// keepFinished leaves the object of a pod that has succeeded, which the world is done with.
func (m *podMirror) keepFinished(r *podRecord) {
	r.kept, m.finished = true, append(m.finished, r)
	if len(m.finished) > mostFinished {
		m.collect(m.finished[0])
		m.finished = m.finished[1:]
	}
}

// collect deletes a finished pod, which needs no grace.
func (m *podMirror) collect(r *podRecord) {
	if !r.collected {
		r.collected = true
		m.sync(r.pod)
	}
}

func (m *podMirror) collectWhere(gone func(*world.Pod) bool) {
	m.finished = slices.DeleteFunc(m.finished, func(r *podRecord) bool {
		if gone(r.pod) {
			m.collect(r)
		}
		return r.collected
	})
}

// collectOrphans deletes the finished pods of a Node that has gone, when the others go.
func (m *podMirror) collectOrphans(n *world.Node) {
	if len(m.finished) > 0 {
		m.api.world.After(cluster.OrphanGrace, func() { m.collectWhere(func(p *world.Pod) bool { return p.Node == n }) })
	}
}
