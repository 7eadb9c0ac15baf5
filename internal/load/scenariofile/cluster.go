package scenariofile

import (
	"reflect"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// judgedKeys are those of a scenario that mean something only where an autoscaler is run and judged.
var judgedKeys = []string{"duration", "autoscaler", "alongside", "goals", "invariants", "assert", "catches", "known"}

// LoadCluster reads a scenario that has no autoscaler and no end, and need not name its cloud. Each
// of steps is one more entry of its timeline, which need not have a trigger. The error is a Mistakes.
func LoadCluster(on catalog.Cloud, cluster string, steps ...string) (*scenarios.Scenario, error) {
	l := &loader{}
	root := l.oneMapping("cluster", cluster)
	var added []*node
	for _, step := range steps {
		added = append(added, l.oneMapping("step", step))
	}
	if l.failures > 0 {
		return nil, l.mistakes
	}
	for _, e := range root.entries {
		if slices.Contains(judgedKeys, e.key) {
			l.fail(e.at, "%s has no effect here, where no autoscaler is run or judged; remove it, or use simtest.Run", e.key)
		}
	}
	root.supply("cloud", &node{kind: scalar, text: on.Name})
	root.supply("duration", &node{kind: scalar, text: maxDuration.String()})
	// A test's own synctest bubble then agrees with the cluster.
	root.supply("start", &node{kind: scalar, text: wellknown.Earliest.Format(time.RFC3339)})
	timeline := root.supply("timeline", &node{kind: list})
	for _, step := range added {
		step.supply("at", &node{kind: scalar, text: "0s"})
		timeline.items = append(timeline.items, step)
	}

	sc := &scenarios.Scenario{Name: "cluster"}
	l.decode(root, reflect.ValueOf(sc).Elem(), field{key: "the cluster"})
	cat := catalog.Catalog{Clouds: []catalog.Cloud{on}}
	v := &validator{loader: l, root: root, sc: sc, cat: cat}
	v.scenario()
	for i, step := range sc.Timeline {
		if step.Call != nil || step.Restart != nil {
			v.refuse(index("timeline", i), "%s needs an autoscaler, and there is none here", step.Verb())
		}
	}
	if l.failures == 0 {
		v.deeperChecks()
	}
	if l.failures > 0 {
		slices.SortStableFunc(l.mistakes, inFileOrder)
		return nil, l.mistakes
	}
	return sc, nil
}

// oneMapping returns nil, and reports a mistake, unless the text is one document that is a mapping.
func (l *loader) oneMapping(name, text string) *node {
	before := l.failures
	documents := l.parse(name, []byte(text))
	if len(documents) == 1 && documents[0].kind == mapping {
		return documents[0]
	}
	if l.failures == before {
		l.fail(position{name, 1, 1}, "the %s must be one YAML mapping", name)
	}
	return nil
}

// supply returns the value of a key, which it first adds to the mapping if that lacks it.
func (n *node) supply(key string, value *node) *node {
	if written := n.get(key); written != nil {
		return written
	}
	value.position = n.position
	n.entries = append(n.entries, entry{key, n.position, value})
	return value
}
