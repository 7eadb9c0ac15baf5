package search

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/sim"
)

// Coverage counts runs: all of them, and those in which something happened.
type Coverage struct {
	Runs     int `json:"runs"`
	Skipped  int `json:"skipped"`
	Known    int `json:"known"`
	Open     int `json:"open"`
	Excused  int `json:"excused"`
	Repeated int `json:"repeated"`
	// Kept reached something new, and Varied are variants of those.
	Kept   int `json:"kept,omitempty"`
	Varied int `json:"varied,omitempty"`

	Clouds Tally `json:"clouds"`
	// Verbs are those that fired, Faulted the operations whose answers they changed, and Raced those
	// before or after which they fired.
	Verbs   Tally `json:"verbs"`
	Faulted Tally `json:"faulted"`
	Raced   Tally `json:"raced"`
	// Invariants are those that had something to judge, and Excuses those with an excused violation.
	Invariants Tally `json:"invariants"`
	Excuses    Tally `json:"excuses"`
	Symptoms   Tally `json:"symptoms"`
}

// Tally counts runs by name.
type Tally map[string]int

func (t *Tally) add(name string, n int) int {
	if *t == nil {
		*t = Tally{}
	}
	(*t)[name] += n
	return (*t)[name]
}

func (t Tally) list() (items []string) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		items = append(items, fmt.Sprintf("%s %d", name, t[name]))
	}
	return items
}

func one(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (c *Coverage) count(t trial) {
	r := t.result
	run := Coverage{
		Runs:     1,
		Skipped:  one(r.Status == sim.Skipped),
		Known:    one(t.known),
		Repeated: one(t.repeated),
		Varied:   one(t.varied),
		Open:     one(r.Status == sim.Passed && r.Undecided()),
		Excused:  one(len(r.Excused) > 0),
		Clouds: Tally{
			t.scenario.Cloud: 1,
		},
		Verbs:      Tally{},
		Faulted:    Tally{},
		Raced:      Tally{},
		Invariants: Tally{},
		Excuses:    Tally{},
	}
	for i, outcome := range r.Steps {
		if outcome.Fired == 0 {
			continue
		}
		step := t.scenario.Timeline[i]
		run.Verbs[outcome.Verb] = 1
		if op := step.Before + step.After; op != "" {
			run.Raced[op] = 1
		}
		if step.APIFault != nil {
			run.Faulted[step.APIFault.Op] = 1
		} else if step.StaleReads != nil {
			run.Faulted[step.StaleReads.Op] = 1
		}
	}
	for _, invariant := range r.Invariants {
		if invariant.State == sim.Held || invariant.State == sim.Violated {
			run.Invariants[invariant.Name] = 1
		}
	}
	for _, v := range r.Excused {
		run.Excuses[v.Invariant] = 1
	}
	c.merge(run)
}

func (c *Coverage) counts() []*int {
	return []*int{&c.Runs, &c.Skipped, &c.Known, &c.Open, &c.Excused, &c.Repeated, &c.Kept, &c.Varied}
}

func (c *Coverage) tallies() []*Tally {
	return []*Tally{&c.Clouds, &c.Verbs, &c.Faulted, &c.Raced, &c.Invariants, &c.Excuses, &c.Symptoms}
}

func (c *Coverage) merge(other Coverage) {
	for i, n := range other.counts() {
		*c.counts()[i] += *n
	}
	for i, tally := range other.tallies() {
		for name, n := range *tally {
			c.tallies()[i].add(name, n)
		}
	}
}

// String tells what was covered, and what was not.
func (c Coverage) String() string {
	var unfired, idle []string
	clouds := registry.Catalog().Clouds
	applies := func(verb string) bool {
		return slices.ContainsFunc(clouds, func(cloud catalog.Cloud) bool {
			return c.Clouds[cloud.Name] > 0 && !slices.Contains(cloud.Without, verb) &&
				(verb != "detachServer" || cloud.Detaches)
		})
	}
	pools := slices.ContainsFunc(registry.Catalog().Invariants, func(i catalog.Invariant) bool {
		return i.OfPools && c.Invariants[i.Name] > 0
	})
	for _, verb := range scenariofile.Verbs() {
		if slices.Contains([]string{"recommendRebalance", "releaseImage", "scheduleRetirement"}, verb.Name) {
			continue // They are not generated.
		}
		if c.Verbs[verb.Name] == 0 && applies(verb.Name) && (verb.Name != "setPrice" || pools) {
			unfired = append(unfired, verb.Name)
		}
	}
	for _, invariant := range registry.Catalog().Invariants {
		if c.Invariants[invariant.Name] == 0 && !invariant.Fixed && (pools || !invariant.OfPools) {
			idle = append(idle, invariant.Name)
		}
	}
	count := func(n int, detail ...string) []string {
		if n == 0 {
			return nil
		} else if len(detail) > 0 {
			return []string{fmt.Sprintf("%d (%s)", n, strings.Join(detail, ", "))}
		}
		return []string{fmt.Sprint(n)}
	}
	text := "What was covered, in runs\n"
	for _, row := range []struct {
		label string
		items []string
	}{
		{"clouds", c.Clouds.list()}, {"verbs fired", c.Verbs.list()}, {"never fired", unfired},
		{"operations faulted", c.Faulted.list()}, {"operations raced", c.Raced.list()},
		{"invariants judged", c.Invariants.list()}, {"never judged", idle},
		{"kept, as new", count(c.Kept)}, {"varied from those", count(c.Varied)},
		{"repeated", count(c.Repeated)}, {"excused", count(c.Excused, c.Excuses.list()...)}, {"left open", count(c.Open)},
		{"skipped", count(c.Skipped)}, {"known bugs", count(c.Known)}, {"failed on", c.Symptoms.list()},
	} {
		text += wrap(row.label, row.items)
	}
	return text
}

func wrap(label string, items []string) (text string) {
	const width = 96
	for len(items) > 0 {
		line := items[0]
		for items = items[1:]; len(items) > 0 && len(line)+len(items[0]) < width; items = items[1:] {
			line += ", " + items[0]
		}
		if len(items) > 0 {
			line += ","
		}
		text, label = text+fmt.Sprintf("  %-19s %s\n", label, prose.Printable(line)), ""
	}
	return text
}
