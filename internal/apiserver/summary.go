package apiserver

import (
	"fmt"
	"maps"
	"slices"
)

// describe says what a write changes. Of the values it gives only labels', since taints and
// annotations often hold the time.
func (q *request) describe(old, proposed Object) []string {
	rules := q.table.rules
	var changes []string
	if q.table.Scalable {
		if to := rules.scale(proposed).Wanted; q.subresource == scaleSubresource || to != rules.scale(old).Wanted {
			changes = append(changes, fmt.Sprintf("replicas=%d", to))
		}
	}
	changes = slices.Concat(changes, rules.changes(old, proposed), contentChanges(old, proposed),
		briefly("labels", diff("label", pairs(old.GetLabels()), pairs(proposed.GetLabels()))),
		briefly("annotations", diff("annotation", old.GetAnnotations(), proposed.GetAnnotations())),
		diff("finalizer", set(old.GetFinalizers()), set(proposed.GetFinalizers())))
	if len(changes) == 0 {
		return []string{"unchanged"}
	}
	return changes
}

// briefly counts the changes, if there are too many to spell out.
func briefly(what string, changes []string) []string {
	const most = 4
	if len(changes) > most {
		return []string{fmt.Sprintf("~%d %s", len(changes), what)}
	}
	return changes
}

// diff lists the keys that are added (+), changed (~) and removed (-).
func diff(what string, from, to map[string]string) (changes []string) {
	if maps.Equal(from, to) {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(to)) {
		if value, was := from[key]; !was {
			changes = append(changes, "+"+what+" "+key)
		} else if value != to[key] {
			changes = append(changes, "~"+what+" "+key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(from)) {
		if _, is := to[key]; !is {
			changes = append(changes, "-"+what+" "+key)
		}
	}
	return changes
}

func pairs(labels map[string]string) map[string]string {
	keys := make(map[string]string, len(labels))
	for key, value := range labels {
		keys[key+"="+value] = ""
	}
	return keys
}

func set(names []string) map[string]string {
	keys := map[string]string{}
	for _, name := range names {
		keys[name] = ""
	}
	return keys
}
