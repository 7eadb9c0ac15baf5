package clusterapi

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/world"
)

const (
	// deletionRetry is the Machine controller's pause in a drain, and the provider's while a zone is down.
	deletionRetry = 20 * time.Second
	// unreachableGrace is what a pod on an unreachable node is given, and how long past that it is waited for.
	unreachableGrace = time.Second
)

// deletion is a member's progress in going.
type deletion struct {
	deleting  bool
	deletedBy world.Cause
	// held is set while it waits for a hold to end, and terminating once the provider has been told.
	held, terminating bool
	drainBegan        *time.Duration
	retry             *world.Timer
}

// delete begins the member's deletion. Shrink is set if that is to meet a lowered target.
func (m *member) delete(shrink bool) {
	if m.deleting {
		return
	}
	w, o := m.group.cloud.world, m.object()
	m.deleting, m.deletedBy = true, w.Cause()
	m.healthCheck.Stop()
	if m.server != nil {
		w.BeginDelete(m.server, world.Removal{Shrink: shrink, Drains: o != nil && !annotated(o, noDrainAnnotation)})
	}
	m.edit(func(o *machine) { apiserver.MarkDeleted(o, w.Timestamp(w.Now())) })
	m.wake()
	m.wakeOwner()
}

// continueDeletion goes as far as it can. Without a Machine there are no hooks and no drain.
func (m *member) continueDeletion() {
	c, s, o := m.group.cloud, m.server, m.object()
	if m.terminating || m.held {
		return
	}
	if s != nil && c.world.Held(s) {
		m.held = true
		c.world.WhenReleased(s, func() {
			m.held = false
			m.wake()
		})
		return
	}
	if o != nil && o.Status.NodeRef.Name != "" {
		if hooked(o, preDrainHook) {
			return
		}
		if !m.drain(o) {
			c.wake(&m.retry, deletionRetry, m.reconcile)
			return
		}
	}
	if o != nil && hooked(o, preTerminateHook) {
		return
	}
	if s != nil && c.zoneFault(s.Zone) != nil {
		c.wake(&m.retry, deletionRetry, m.reconcile)
		return
	}
	m.terminating = true
	if s != nil && s.State.Exists {
		c.world.Terminate(s, world.Removal{}, m.finishDeletion)
	} else {
		m.finishDeletion()
	}
}

func hooked(o *machine, prefix string) bool {
	for key := range o.Annotations {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// drain cordons the Node and evicts its pods, and reports whether there is nothing left to wait for.
func (m *member) drain(o *machine) (done bool) {
	w := m.group.cloud.world
	if m.server == nil || m.server.Node == nil || annotated(o, noDrainAnnotation) {
		return true
	}
	if m.drainBegan == nil {
		m.drainBegan = new(w.Now())
	}
	limit := cmp.Or(o.Spec.NodeDrainTimeout.Duration, time.Duration(o.Spec.Deletion.NodeDrainTimeoutSeconds)*time.Second)
	if limit > 0 && w.Now()-*m.drainBegan >= limit {
		return true
	}
	n := m.server.Node
	w.Cordon(n, true)

	unreachable := n.Ready == world.Unknown
	done = true
	for _, p := range slices.Clone(n.Pods) {
		if p.Workload.Daemon() || unreachable && p.Terminating && w.Now() > p.DeletedAt+p.Grace+unreachableGrace {
			continue
		}
		done = false
		switch {
		case p.Terminating:
		case unreachable:
			w.Evict(p, unreachableGrace)
		default:
			w.Evict(p, p.Revision.Grace())
		}
	}
	return done
}

// finishDeletion follows the end of the server. Someone else's finalizer can still keep the Machine.
func (m *member) finishDeletion() {
	c := m.group.cloud
	if s := m.server; s != nil {
		c.world.Unlist(s)
		if s.Node != nil {
			c.world.RemoveNode(s.Node)
		}
	}
	if o := m.object(); o != nil {
		others := slices.DeleteFunc(slices.Clone(o.Finalizers), func(name string) bool { return name == machineFinalizer })
		if len(others) > 0 {
			m.edit(func(o *machine) { o.Finalizers = others })
			m.wakeOwner()
			return
		}
		c.machines.Remove(Namespace, m.name)
	}
	m.leave()
}

// leave takes the member out of its group's count.
func (m *member) leave() {
	g := m.group
	g.members = slices.DeleteFunc(slices.Clone(g.members), func(other *member) bool { return other == m })
	if g.Deleted && len(g.members) == 0 && g.cloud.groups[g.Name] == g {
		g.removeObjects()
	}
	m.wakeOwner()
}
