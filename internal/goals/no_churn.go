package goals

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var noChurn = goal{
	Goal: catalog.Goal{
		Name:     "no-churn",
		Promise:  "A pod and its successors are not evicted again and again.",
		Settings: []string{"times", "within"},
	},
	within: time.Hour,
	start:  watchEvictions,
}

type eviction struct {
	at time.Duration
	by func() string
}

func watchEvictions(w *watch) {
	byLineage, latest := map[int][]eviction{}, map[*world.Workload]*Harm{}
	w.Observe(func(c *world.Change) {
		p, now := c.Pod, w.Now()
		// A pod with no grace is removed without terminating first.
		if c.Kind != world.PodTerminating && (c.Kind != world.PodRemoved || p.Terminating) || !p.Evicted {
			return
		}
		wl := p.Workload
		limits, covered := w.limits(wl.Name)
		if !covered {
			return
		}
		recent := slices.DeleteFunc(byLineage[p.Lineage], func(e eviction) bool { return now-e.at > *limits.Within })
		recent = append(recent, eviction{now, w.whoEvicted(p, c.Cause)})
		byLineage[p.Lineage] = recent
		if len(recent) <= *limits.Times {
			return
		}
		if h := latest[wl]; h != nil && recent[0].at <= h.At+h.Length {
			h.Length = now - h.At
			return
		}
		var who []string
		for _, e := range recent {
			if by := e.by(); !slices.Contains(who, by) {
				who = append(who, by)
			}
		}
		message := fmt.Sprintf("a pod of %s and its successors were evicted %s in %s",
			wl.Name, prose.Plural(len(recent), "time"), prose.Rounded(now-recent[0].at))
		latest[wl] = w.report(wl.Name, recent[0].at, message, sentences([]string{"they were evicted by " + someOf(who)}))
	})
}
