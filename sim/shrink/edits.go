package shrink

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

// edits collects a pass.
type edits []edit

// set adds an edit that gives a field a value, unless it has it.
func set[T any](all *edits, sc *scenarios.Scenario, field func(*scenarios.Scenario) *T, value T) {
	if !reflect.DeepEqual(*field(sc), value) {
		*all = append(*all, func(sc *scenarios.Scenario) { *field(sc) = value })
	}
}

// lower adds edits that move a number to least, then half of the way, then a quarter, down to one less.
func lower(all *edits, sc *scenarios.Scenario, field func(*scenarios.Scenario) *int, least int) {
	now := *field(sc)
	for gap := now - least; gap > 0; gap = min((gap+1)/2, gap-1) {
		set(all, sc, field, now-gap)
	}
}

// drop adds edits that remove halves of a list, then quarters, down to single items.
func drop[T any](all *edits, sc *scenarios.Scenario, list func(*scenarios.Scenario) *[]T) {
	n := len(*list(sc))
	for size := n; size > 0; size /= 2 {
		for from := 0; from < n; from += size {
			*all = append(*all, func(sc *scenarios.Scenario) { *list(sc) = slices.Delete(*list(sc), from, min(from+size, n)) })
		}
	}
}

func dropSteps(sc *scenarios.Scenario) []edit {
	var all edits
	drop(&all, sc, func(sc *scenarios.Scenario) *[]scenarios.Step { return &sc.Timeline })
	return all
}

// dropEntangled removes steps that cannot go alone. A race counts requests, so another may have to
// go with it, or to fire at an earlier one.
func dropEntangled(sc *scenarios.Scenario) (all []edit) {
	if len(sc.Timeline) < 3 {
		return nil
	}
	for i := range sc.Timeline {
		for j, other := range sc.Timeline {
			if j != i && other.Nth > 1 {
				all = append(all, func(sc *scenarios.Scenario) {
					sc.Timeline[j].Nth--
					sc.Timeline = slices.Delete(sc.Timeline, i, i+1)
				})
			}
			if j > i {
				all = append(
					all,
					func(sc *scenarios.Scenario) { sc.Timeline = slices.Delete(slices.Delete(sc.Timeline, j, j+1), i, i+1) },
				)
			}
		}
	}
	return all
}

// dropParts removes a group or a workload, with all that names it.
func dropParts(sc *scenarios.Scenario) (all []edit) {
	for _, g := range slices.Backward((&scenarios.Scenario{Groups: sc.Groups, Objects: sc.Objects}).AllGroups()) {
		all = append(all, func(sc *scenarios.Scenario) { dropGroup(sc, g.Name) })
	}
	for _, w := range slices.Backward(sc.Workloads) {
		all = append(all, func(sc *scenarios.Scenario) { dropWorkload(sc, w.Name) })
	}
	// A change of demand may do just as well from the start.
	for i, step := range sc.Timeline {
		scale := step.ScaleWorkload
		scaled := slices.IndexFunc(
			sc.Workloads,
			func(w scenarios.Workload) bool { return scale != nil && w.Name == scale.Name },
		)
		if scaled >= 0 {
			all = append(all, func(sc *scenarios.Scenario) {
				sc.Workloads[scaled].Replicas = scale.Replicas
				sc.Timeline = slices.Delete(sc.Timeline, i, i+1)
			})
		}
	}
	return all
}

func dropGroup(sc *scenarios.Scenario, name string) {
	sc.Groups = slices.DeleteFunc(sc.Groups, func(g scenarios.Group) bool { return g.Name == name })
	sc.Timeline = slices.DeleteFunc(sc.Timeline, func(s scenarios.Step) bool { return groupOf(&s) == name })
	sc.Objects = slices.DeleteFunc(sc.Objects, func(o scenarios.Object) bool {
		return o.Kind == karpenter.PoolKind && o.Metadata.Name == name
	})
	forgetStarts(sc, name)
	for _, w := range slices.Clone(sc.Workloads) {
		inZone := slices.ContainsFunc(
			sc.AllGroups(),
			func(g scenarios.Group) bool { return slices.Contains(g.Zones, w.Zone) },
		)
		if w.Group == name || w.Zone != "" && !inZone {
			dropWorkload(sc, w.Name)
		}
	}
	for _, a := range catalog.Entries(sc) {
		if a.Config != nil {
			a.Config.NodeGroups = slices.DeleteFunc(
				a.Config.NodeGroups,
				func(g scenarios.EscalatorGroup) bool { return g.Name == name },
			)
		}
		a.Args = slices.DeleteFunc(a.Args, func(arg string) bool {
			return strings.HasPrefix(arg, "--nodes=") && (strings.HasSuffix(arg, ":"+name) || strings.HasSuffix(arg, "/"+name))
		})
	}
}

func dropWorkload(sc *scenarios.Scenario, name string) {
	sc.Workloads = slices.DeleteFunc(sc.Workloads, func(w scenarios.Workload) bool { return w.Name == name })
	sc.Timeline = slices.DeleteFunc(
		sc.Timeline,
		func(s scenarios.Step) bool { return s.Workload() == name },
	)
}

func groupOf(s *scenarios.Step) string {
	if group := scenariofile.FieldOf[string](s, "Group"); group != nil {
		return *group
	}
	return ""
}

func dropSettings(sc *scenarios.Scenario) []edit {
	var all edits
	drop(&all, sc, func(sc *scenarios.Scenario) *[]scenarios.Autoscaler { return &sc.Alongside })
	for i := range sc.Programs() {
		dropOwnSettings(&all, sc, func(sc *scenarios.Scenario) *scenarios.Autoscaler { return catalog.Entries(sc)[i] })
	}
	set(&all, sc, func(sc *scenarios.Scenario) *scenarios.API { return &sc.API }, scenarios.API{})
	for _, name := range slices.Sorted(maps.Keys(sc.Model)) {
		all = append(all, func(sc *scenarios.Scenario) { delete(sc.Model, name) })
	}
	set(&all, sc, func(sc *scenarios.Scenario) *int64 { return &sc.Seed }, 1)
	return all
}

// dropOwnSettings adds the edits of one program.
func dropOwnSettings(all *edits, sc *scenarios.Scenario, program func(*scenarios.Scenario) *scenarios.Autoscaler) {
	drop(all, sc, func(sc *scenarios.Scenario) *[]string { return &program(sc).Args })
	drop(all, sc, func(sc *scenarios.Scenario) *[]string { return &program(sc).Defects })
	set(all, sc, func(sc *scenarios.Scenario) *int { return &program(sc).Replicas }, 0)
	set(all, sc, func(sc *scenarios.Scenario) *string { return &program(sc).ServiceAccount }, "")
	set(all, sc, func(sc *scenarios.Scenario) **scenarios.Probe { return &program(sc).LivenessProbe }, nil)
	for _, name := range slices.Sorted(maps.Keys(program(sc).Env)) {
		*all = append(*all, func(sc *scenarios.Scenario) { delete(program(sc).Env, name) })
	}
	config := program(sc).Config
	if config == nil {
		return
	}
	set(all, sc, func(sc *scenarios.Scenario) **scenarios.EscalatorConfig { return &program(sc).Config }, nil)
	for i, g := range config.NodeGroups {
		for field, value := range reflect.ValueOf(g).Fields() {
			if !value.IsZero() {
				*all = append(*all, func(sc *scenarios.Scenario) {
					reflect.ValueOf(&program(sc).Config.NodeGroups[i]).Elem().FieldByIndex(field.Index).SetZero()
				})
			}
		}
	}
}

// resetFields adds an edit for each field of a struct that is not as in plain.
func resetFields[T any](all *edits, sc *scenarios.Scenario, object func(*scenarios.Scenario) *T, plain T) {
	set(all, sc, object, plain)
	for field, value := range reflect.ValueOf(plain).Fields() {
		of := func(sc *scenarios.Scenario) reflect.Value {
			return reflect.ValueOf(object(sc)).Elem().FieldByIndex(field.Index)
		}
		if !reflect.DeepEqual(of(sc).Interface(), value.Interface()) {
			*all = append(*all, func(sc *scenarios.Scenario) { of(sc).Set(value) })
		}
	}
}

func simplifyCluster(sc *scenarios.Scenario) []edit {
	var all edits
	for i, g := range sc.Groups {
		plain := scenariofile.DefaultGroup(g.Name, g.Size)
		plain.Managed = g.Managed
		if g.Kind != "" {
			plain.Kind = scenarios.MachineDeployment
		}
		resetFields(&all, sc, func(sc *scenarios.Scenario) *scenarios.Group { return &sc.Groups[i] }, plain)
		lower(&all, sc, func(sc *scenarios.Scenario) *int { return &sc.Groups[i].Size }, max(g.Min, 1))
		lower(&all, sc, func(sc *scenarios.Scenario) *int { return &sc.Groups[i].Min }, 0)
	}
	for i, w := range sc.Workloads {
		plain := scenariofile.DefaultWorkload(w.Name, w.Replicas)
		plain.DaemonSet = w.DaemonSet
		resetFields(&all, sc, func(sc *scenarios.Scenario) *scenarios.Workload { return &sc.Workloads[i] }, plain)
		lower(&all, sc, func(sc *scenarios.Scenario) *int { return &sc.Workloads[i].Replicas }, 0)
	}
	return all
}

// simplifyTimes moves the whole timeline earlier, then closes its gaps and rounds it.
func simplifyTimes(sc *scenarios.Scenario) (all []edit) {
	var previous time.Duration
	for i, step := range sc.Timeline {
		for _, gap := range []time.Duration{time.Minute, 5 * time.Minute} {
			if by := step.At - previous - gap; by > 0 {
				all = append(all, func(sc *scenarios.Scenario) { shift(sc.Timeline[i:], -by) })
			}
		}
		if odd := step.At % time.Minute; odd != 0 {
			all = append(all,
				func(sc *scenarios.Scenario) { shift(sc.Timeline[i:i+1], -odd) },
				func(sc *scenarios.Scenario) { shift(sc.Timeline[i:i+1], time.Minute-odd) })
		}
		previous = step.At
	}
	return append(all, func(sc *scenarios.Scenario) {
		slices.SortStableFunc(sc.Timeline, func(a, b scenarios.Step) int { return int(a.At - b.At) })
	})
}

func shift(steps []scenarios.Step, by time.Duration) {
	for i := range steps {
		steps[i].At += by
		if steps[i].Repeat != nil && steps[i].Repeat.Until != nil {
			*steps[i].Repeat.Until += by
		}
	}
}
