package judge

import (
	"slices"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// shrinkage is what could excuse the victims of a group's outstanding decrements, which the cloud picks later.
type shrinkage struct {
	sights []sight
	// unmeant has the excuse for each unit by which the target was higher than the one that it read.
	unmeant []string
	// spent holds the lost victims that have excused a removal.
	spent map[*world.Server]bool
}

func onlyChosenVictims(check *check) {
	check.on(func(c *world.Change) {
		if c.Kind != world.DeletionBegan || !byAutoscaler(c) {
			return
		}
		check.judged = true
		if wrongVictim(c) {
			check.violate(c.Group, check.victimExcuse, "%s was working and had not been chosen, but was removed%s%s",
				c.Server.Name, withPods(c.Server), because(c.Cause))
		}
	})
}

func wrongVictim(c *world.Change) bool {
	return c.Kind == world.DeletionBegan && byAutoscaler(c) && c.Was.Working && !c.Removal.Chosen
}

// noteShrinkage runs even if this invariant is off, since intended-count needs its excuses too.
func (j *Judge) noteShrinkage(c *world.Change) {
	j.victimExcuse = ""
	switch g := c.Group; {
	case c.Kind == world.TargetChanged && c.To < c.From && byAutoscaler(c):
		if j.shrinkages[g] == nil || g.Count.Live <= c.From {
			j.shrinkages[g] = &shrinkage{spent: map[*world.Server]bool{}}
		}
		j.shrinkages[g].add(j, c)
	case wrongVictim(c) && j.shrinkages[g] != nil:
		j.victimExcuse = j.shrinkages[g].excuse(j, c.Server)
	}
}

func (k *shrinkage) add(j *Judge, decrement *world.Change) {
	s, ok := j.sightBehind(decrement)
	if !ok {
		return
	}
	k.sights = append(k.sights, s)
	v := j.seen(present(decrement.Group, decrement.From), s)
	for range decrement.From - decrement.To - max(v.target-j.meant(decrement, v), 0) {
		k.unmeant = append(k.unmeant, s.excuse())
	}
}

// excuse spends one excuse on a wrong victim, if any is left.
func (k *shrinkage) excuse(j *Judge, victim *world.Server) string {
	for _, s := range k.sights {
		lost := lostVictims(j.seen(present(victim.Group, victim.Group.Target), s))
		if lost = slices.DeleteFunc(lost, func(s *world.Server) bool { return k.spent[s] }); len(lost) > 0 {
			k.spent[lost[max(slices.Index(lost, victim), 0)]] = true
			return s.excuse()
		}
	}
	if len(k.unmeant) == 0 {
		return ""
	}
	excuse := k.unmeant[0]
	k.unmeant = k.unmeant[1:]
	return excuse
}

// lostVictims returns, oldest first, the servers that were chosen or failed in the view and no longer
// are, or have lost the mark by which the cloud would have picked them.
func lostVictims(v view) (lost []*world.Server) {
	for s, was := range v.was {
		now := s.State
		if retirable(was) && (!now.Live && was.Chosen || now.Ready && now.Running && !now.Chosen || was.CloudMarked && !now.CloudMarked) {
			lost = append(lost, s)
		}
	}
	slices.SortFunc(lost, func(a, b *world.Server) int { return a.Index - b.Index })
	return lost
}

func withPods(s *world.Server) string {
	if n := len(undrained(s.Node)); n > 0 {
		return " with " + prose.Plural(n, "pod") + " on it"
	}
	return ""
}

func because(cause world.Cause) string {
	if cause.Request == nil {
		return ""
	}
	return " because of " + cause.Request.Op.Name + " " + cause.Request.Summary
}
