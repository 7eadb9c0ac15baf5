package shrink

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

// dropObjects removes objects, each workload with the steps and budgets that are only about it.
func dropObjects(sc *scenarios.Scenario) (all []edit) {
	var cuts edits
	drop(&cuts, sc, func(sc *scenarios.Scenario) *[]scenarios.Object { return &sc.Objects })
	for _, cut := range cuts {
		all = append(all, func(sc *scenarios.Scenario) {
			cut(sc)
			dropOrphans(sc)
		})
	}
	return all
}

func dropOrphans(sc *scenarios.Scenario) {
	cluster := manifest.ResolveAll(sc, nodeshape.Naming{})
	sc.Timeline = slices.DeleteFunc(sc.Timeline, func(s scenarios.Step) bool {
		named := func(w *manifest.Workload) bool { return w.Name == s.Workload() }
		return s.Workload() != "" && !slices.ContainsFunc(cluster.Workloads, named)
	})
	sc.Objects = slices.DeleteFunc(sc.Objects, func(o scenarios.Object) bool {
		return o.Kind == "PodDisruptionBudget" && slices.ContainsFunc(cluster.Budgets, func(b *manifest.Budget) bool {
			return b.Name == o.Metadata.Name && b.Namespace == o.Metadata.Namespace && len(b.Covers) == 0
		})
	})
}

// simplifyObjects removes an object's annotations and the keys of its spec, one at a time, and lowers its replicas.
func simplifyObjects(sc *scenarios.Scenario) []edit {
	var all edits
	for i, o := range sc.Objects {
		set(&all, sc, func(sc *scenarios.Scenario) *map[string]string { return &sc.Objects[i].Metadata.Annotations }, nil)
		body := func(sc *scenarios.Scenario) *json.RawMessage { return &sc.Objects[i].Body }
		for _, path := range [][]string{{"spec", "template", "spec"}, {"spec", "template", "spec", "affinity"}, {"spec"}, {"spec", "disruption"}} {
			for _, key := range slices.Sorted(maps.Keys(fieldsAt(o.Body, path))) {
				if !slices.Contains([]string{"containers", "template", "replicas", "consolidateAfter"}, key) {
					set(&all, sc, body, withField(o.Body, path, key, nil))
				}
			}
		}
		if replicas, err := strconv.Atoi(string(fieldsAt(o.Body, []string{"spec"})["replicas"])); err == nil {
			for _, fewer := range slices.Compact([]int{0, replicas / 2, max(replicas-1, 0)}) {
				set(&all, sc, body, withField(o.Body, []string{"spec"}, "replicas", json.RawMessage(strconv.Itoa(fewer))))
			}
		}
	}
	return all
}

// fieldsAt returns the keys of the JSON object that a path leads to, or nil.
func fieldsAt(data json.RawMessage, path []string) (fields map[string]json.RawMessage) {
	if json.Unmarshal(data, &fields) != nil || len(path) == 0 {
		return fields
	}
	return fieldsAt(fields[path[0]], path[1:])
}

// withField returns a JSON object with one key set, or removed if value is nil. The path must lead to an object.
func withField(data json.RawMessage, path []string, key string, value json.RawMessage) json.RawMessage {
	fields := fieldsAt(data, nil)
	switch {
	case len(path) > 0:
		fields[path[0]] = withField(fields[path[0]], path[1:], key, value)
	case value == nil:
		delete(fields, key)
	default:
		fields[key] = value
	}
	data, _ = json.Marshal(fields) // Each part is JSON already.
	return data
}

// forgetStarts stops the workloads from starting on a group that is gone.
func forgetStarts(sc *scenarios.Scenario, group string) {
	for _, w := range sc.Workloads {
		delete(w.StartOn, group)
	}
	for _, o := range sc.Objects {
		if text, has := o.Metadata.Annotations[manifest.StartOnAnnotation]; has {
			pairs := slices.DeleteFunc(strings.Split(text, ","), func(pair string) bool {
				return strings.HasPrefix(strings.TrimSpace(pair), group+"=")
			})
			o.Metadata.Annotations[manifest.StartOnAnnotation] = strings.Join(pairs, ",")
		}
	}
}
