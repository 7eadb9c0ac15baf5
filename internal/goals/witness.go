package goals

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// witness remembers what goes wrong for the autoscaler, and what it says, so that a harm can quote that.
type witness struct {
	world *world.World
	// failing holds the runs of requests that have failed, with no success since.
	failing map[attempt]*failures
	said    map[corev1.ObjectReference]remark
	// ended tells how it last exited or crashed, at endedAt.
	ended   string
	endedAt time.Duration
}

type remark struct {
	by   *world.Client
	text string
}

type attempt struct {
	client *world.Client
	op     string
	group  *world.Group
}

type failures struct {
	times int
	last  *world.Request
}

const (
	// recent is longer than an autoscaler's longest back-off.
	recent = 35 * time.Minute
	// These bound what is kept of its Events.
	mostRemarks, longestRemark = 20_000, 300
)

func newWitness(w *world.World) *witness {
	all := &witness{world: w, failing: map[attempt]*failures{}, said: map[corev1.ObjectReference]remark{}}
	w.Observe(func(c *world.Change) {
		by := c.Cause.Client
		if by != nil && !by.Program.Principal.Scales {
			return
		}
		switch c.Kind {
		case world.Answered:
			all.answered(c.Request)
		case world.Exited, world.Crashed:
			all.ended, all.endedAt = w.Who(by)+" last ended at "+prose.Rounded(w.Now())+": "+quoted(c.Text), w.Now()
		case world.Elected:
			all.ended = "" // Another is in charge, or it is again.
		case world.Said:
			if len(all.said) == mostRemarks {
				clear(all.said)
			}
			all.said[about(c.About.Kind, c.About.Namespace, c.About.Name)] = remark{by, c.Text}
		}
	})
	return all
}

func about(kind, namespace, name string) corev1.ObjectReference {
	if kind != "Pod" {
		namespace = ""
	}
	return corev1.ObjectReference{Kind: kind, Namespace: namespace, Name: name}
}

func (all *witness) answered(r *world.Request) {
	key := attempt{client: r.Client, op: r.Op.Name}
	if len(r.Groups) == 1 {
		key.group = r.Groups[0]
	}
	// A sound autoscaler is refused all day: a conflict, a budget, or a look for a server that has gone.
	if !r.Failed || r.Advisory || !r.FailedByFault && (!r.Op.Cloud || !r.Op.Write || len(r.Groups) == 0) {
		delete(all.failing, key)
		return
	}
	if all.failing[key] == nil {
		all.failing[key] = &failures{}
	}
	all.failing[key].times++
	all.failing[key].last = r
}

// trouble says what keeps the autoscaler from working.
func (all *witness) trouble() (causes []string) {
	now := all.world.Now()
	runs := slices.DeleteFunc(slices.Collect(maps.Values(all.failing)), func(f *failures) bool {
		return f.last.Ended != world.Never && (f.times < 2 && f.last.Lacks == nil || now-f.last.Ended > recent)
	})
	slices.SortFunc(runs, func(a, b *failures) int { return cmp.Or(b.times-a.times, b.last.Number-a.last.Number) })
	causes = all.forbidden(runs)
	runs = slices.DeleteFunc(runs, func(f *failures) bool { return f.last.Lacks != nil })
	runs = slices.CompactFunc(runs, func(a, b *failures) bool {
		return a.last.Op == b.last.Op && a.last.Outcome == b.last.Outcome
	})
	for _, f := range runs[:min(len(runs), 2)] {
		causes = append(causes, fmt.Sprintf("%s's request %s has failed %s running, with %s",
			all.world.Who(f.last.Client), f.last.Op.Name, prose.Plural(f.times, "time"), f.last.Outcome))
	}
	if all.ended != "" && now-all.endedAt <= recent {
		causes = append(causes, all.ended)
	}
	return causes
}

// forbidden names, for each program, the rules whose lack keeps its requests failing.
func (all *witness) forbidden(runs []*failures) (causes []string) {
	for _, p := range all.world.Programs {
		var lacking []manifest.Permission
		for _, f := range runs {
			if r := f.last; r.Lacks != nil && r.Client.Program == p {
				lacking = append(lacking, *r.Lacks)
			}
		}
		if rules := manifest.Rules(lacking); len(rules) > 0 {
			causes = append(causes, fmt.Sprintf("%s is forbidden what it asks for (403), since the roles of %s lack %s",
				all.world.WhoAll(p.Clients), p.Spec.ServiceAccount, someOf(rules)))
		}
	}
	return causes
}

// remark returns its latest Event about the first of the objects that has one.
func (all *witness) remark(objects ...corev1.ObjectReference) []string {
	for _, o := range objects {
		if said := all.said[o]; said.text != "" {
			return []string{all.world.Who(said.by) + " said: " + quoted(said.text)}
		}
	}
	return nil
}

func quoted(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > longestRemark {
		text = strings.ToValidUTF8(text[:longestRemark], "") + "..."
	}
	return `"` + text + `"`
}
