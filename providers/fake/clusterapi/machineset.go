package clusterapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// policies spells a scenario's victim as a delete policy.
var policies = map[string]string{scenarios.Oldest: "Oldest", scenarios.Newest: "Newest", scenarios.Random: "Random"}

func (o *scalable) policy() string {
	return cmp.Or(o.Spec.DeletePolicy, o.Spec.Strategy.RollingUpdate.DeletePolicy, o.Spec.Deletion.Order)
}

func (c *backend) setPolicy(o *scalable, policy string) {
	switch {
	case c.v1beta2():
		o.Spec.Deletion.Order = policy
	case o.Spec.Strategy.Type != "":
		o.Spec.Strategy.RollingUpdate.DeletePolicy = policy
	default:
		o.Spec.DeletePolicy = policy
	}
}

// machineSet is the MachineSet controller, for one set.
type machineSet struct {
	group *group
	name  string
	timer *world.Timer
}

func (s *machineSet) object() *scalable { return s.group.cloud.sets.Get(Namespace, s.name) }

func (s *machineSet) members() []*member {
	return slices.DeleteFunc(slices.Clone(s.group.members), func(m *member) bool { return m.set != s })
}

func (s *machineSet) wake() {
	c := s.group.cloud
	c.wake(&s.timer, c.model.Duration(machineSetDelay), s.reconcile)
}

// reconcile counts the Machines that are being deleted, so one is replaced only once it has gone.
func (s *machineSet) reconcile() {
	g, o := s.group, s.object()
	if g.Deleted || o == nil || annotated(o, pausedAnnotation) {
		return
	}
	members := s.members()
	surplus := len(members) - o.replicas()
	if surplus > 0 {
		s.rank(members, strings.ToLower(o.policy()))
		for _, m := range members[:surplus] {
			if !m.deleting {
				m.delete(g.shrinks())
			}
		}
	}
	for range -surplus {
		m := g.newMember(s)
		m.putMachine()
		m.wake()
	}
	if g.kind == scenarios.MachineSet {
		g.replaceNext()
	} else {
		g.wake()
	}
	s.publish()
}

func (s *machineSet) publish() {
	s.group.cloud.sets.Edit(Namespace, s.name, func(o *scalable) { o.Status = statusOf(o, s.members()) })
}

// rank puts the first to go first. The policy Random is only the order of the names.
func (s *machineSet) rank(members []*member, policy string) {
	const deleting, marked, unhealthy, healthy = 0, 1, 2, 3
	markWins := s.group.cloud.model.Bool(markOutranksUnhealthy)
	classes := make(map[*member]int, len(members))
	for _, m := range members {
		switch {
		case m.deleting:
			classes[m] = deleting
		case m.marked() && markWins:
			classes[m] = marked
		case m.marked() || !m.healthy():
			classes[m] = unhealthy
		default:
			classes[m] = healthy
		}
	}
	slices.SortFunc(members, func(a, b *member) int {
		order := classes[a] - classes[b]
		if order == 0 && classes[a] == healthy {
			w := s.group.cloud.world
			switch older := w.Timestamp(a.created).Compare(w.Timestamp(b.created).Time); policy {
			case scenarios.Oldest:
				order = older
			case scenarios.Newest:
				order = -older
			}
		}
		return cmp.Or(order, strings.Compare(a.name, b.name))
	})
}
