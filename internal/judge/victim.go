package judge

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
)

// shrinkage is what could excuse the victims of a group's outstanding decrements, which the cloud picks later.
type shrinkage struct {
	sights []sight
	// unseenRaise has the excuse for each unit by which the target was higher than the one that it read.
	unseenRaise []string
	// spent holds the lost victims that have excused a removal.
	spent map[*world.Server]bool
}

// explainVictim works out whether a change removes a wrong victim, and whether a race excuses that.
func (j *Judge) explainVictim(c *Change) {
	c.WrongVictim = c.Kind == world.DeletionBegan && c.ByAutoscaler() && c.Was.Working && !c.Removal.Chosen
	switch g := c.Group; {
	case c.Kind == world.TargetChanged && c.To < c.From && c.ByAutoscaler():
		if j.shrinkages[g] == nil || g.Capacity <= c.From {
			j.shrinkages[g] = &shrinkage{spent: map[*world.Server]bool{}}
		}
		j.shrinkages[g].add(j, c)
	case c.WrongVictim && j.shrinkages[g] != nil:
		c.VictimExcuse = j.shrinkages[g].excuse(j, c.Server)
	}
}

func (k *shrinkage) add(j *Judge, decrement *Change) {
	s := j.sightBehind(decrement)
	k.sights = append(k.sights, s)
	v := j.seen(decrement.Group, decrement.From, s)
	for range decrement.From - decrement.To - max(v.Target-j.targetMeant(decrement, v), 0) {
		k.unseenRaise = append(k.unseenRaise, s.excuse())
	}
}

// excuse spends one excuse on a wrong victim, if any is left.
func (k *shrinkage) excuse(j *Judge, victim *world.Server) string {
	for _, s := range k.sights {
		lost := lostVictims(j.seen(victim.Group, victim.Group.Target, s))
		lost = slices.DeleteFunc(lost, func(s *world.Server) bool { return k.spent[s] })
		if len(lost) > 0 {
			k.spent[lost[max(slices.Index(lost, victim), 0)]] = true
			return s.excuse()
		}
	}
	if len(k.unseenRaise) == 0 {
		return ""
	}
	excuse := k.unseenRaise[0]
	k.unseenRaise = k.unseenRaise[1:]
	return excuse
}

// lostVictims returns, oldest first, the servers that were chosen or failed in the view and no longer
// are, or have lost the mark by which the cloud would have picked them.
func lostVictims(v *GroupView) (lost []*world.Server) {
	for s, was := range v.was {
		now := s.State
		if Retirable(was) &&
			(!now.Live && was.Chosen || now.Ready && now.Running && !now.Chosen || was.CloudMarked && !now.CloudMarked) {
			lost = append(lost, s)
		}
	}
	slices.SortFunc(lost, func(a, b *world.Server) int { return a.Index - b.Index })
	return lost
}

// Retirable reports whether a decrement can rightly be meant for a server in this state.
func Retirable(s world.State) bool { return s.Live && (s.Chosen || !s.Working) }
