package reports

import (
	"cmp"
	"slices"

	"github.com/simrun/simrun/sim"
)

// NewHarm counts the seeds on which a workload or a group misses a goal, and has an example of a new one.
type NewHarm struct {
	Harm      sim.Harm `json:"harm"`
	Before    int      `json:"before"`
	After     int      `json:"after"`
	Reproduce string   `json:"reproduce"`
}

// sufferer is who misses which goal. Harm to one does not hide new harm to another.
type sufferer struct{ goal, workload, group string }

// sufferers returns the first harm of each.
func sufferers(r sim.Result) map[sufferer]sim.Harm {
	first := map[sufferer]sim.Harm{}
	for _, h := range slices.Backward(r.Harm) {
		first[sufferer{h.Goal, h.Workload, h.Group}] = h
	}
	return first
}

// newHarm goes by counts of seeds, as newViolations does.
func newHarm(pairs []pair) []NewHarm {
	found := map[sufferer]NewHarm{}
	for _, p := range pairs {
		had := sufferers(p.before)
		for who := range had {
			n := found[who]
			n.Before++
			found[who] = n
		}
		for who, h := range sufferers(p.after) {
			n := found[who]
			n.After++
			if _, old := had[who]; !old && n.Harm.Goal == "" {
				n.Harm, n.Reproduce = h, p.after.Reproduce
			}
			found[who] = n
		}
	}
	worse := []NewHarm{}
	for _, n := range found {
		if n.After > n.Before {
			worse = append(worse, n)
		}
	}
	slices.SortFunc(worse, func(a, b NewHarm) int {
		return cmp.Or(cmp.Compare(a.Harm.Goal, b.Harm.Goal), cmp.Compare(a.Harm.Workload, b.Harm.Workload), cmp.Compare(a.Harm.Group, b.Harm.Group))
	})
	return worse
}
