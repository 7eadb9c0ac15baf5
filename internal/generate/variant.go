package generate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// Request is one that an autoscaler made in a run. Nth counts those of its operation since the
// whole second At.
type Request struct {
	Op  string
	At  time.Duration
	Nth int
}

// Variants generates scenarios that differ from parent in a few things. The requests are those of
// parent's run, at which faults are aimed. A variant need not be valid.
func Variants(parent *scenarios.Scenario, requests []Request, opts Options) *rapid.Generator[*scenarios.Scenario] {
	opts = opts.settled()
	return rapid.Custom(func(t *rapid.T) *scenarios.Scenario {
		d := &draft{T: t, Options: opts, sc: scenariofile.Clone(parent)}
		cloud, _ := registry.Catalog().FindCloud(parent.Cloud) // The parent has run on it.
		d.cloud = *cloud
		d.drawFocus()
		changes := []func(){d.addEpisode, d.addFault, d.dropStep, d.moveStep}
		if opts.Around == nil {
			changes = append(changes, d.changeSettings, d.changeSettings, d.changeSettings, d.changeCluster, d.changeCluster)
		}
		// Any other change would move the requests, and the fault would miss.
		if len(requests) > 0 && d.oneIn("aim", 3) {
			d.aim(requests)
		} else {
			for range evenly(d, "changes", 1, 2, 3) {
				evenly(d, "change", changes...)()
			}
		}
		d.closeTimeline()
		return d.sc
	})
}

// evenly draws one of the choices, and favours none.
func evenly[T any](d *draft, label string, choices ...T) T {
	bits := 0
	for range 12 {
		bits *= 2
		if rapid.Bool().Draw(d.T, label) {
			bits++
		}
	}
	return choices[bits%len(choices)]
}

// aim spoils one request, or has something happen right beside it.
func (d *draft) aim(requests []Request) {
	// An operation that is made once is as likely as one that is made at every scan.
	var ops []string
	for _, r := range requests {
		if !slices.Contains(ops, r.Op) {
			ops = append(ops, r.Op)
		}
	}
	op := evenly(d, "op", ops...)
	r := evenly(d, "request", slices.DeleteFunc(slices.Clone(requests), func(r Request) bool { return r.Op != op })...)
	before, after := scenarios.Step{At: r.At, Before: op, Nth: r.Nth}, scenarios.Step{At: r.At, After: op, Nth: r.Nth}
	switch how := evenly(d, "how", "before", "after", "restart", scenarios.EffectLostReply, scenarios.EffectError, "lasting"); how {
	case "before":
		d.add(before, evenly(d, "verb", faults...).draw)
	case "after":
		d.add(after, evenly(d, "verb", faults...).draw)
	case "restart":
		d.add(after, (*draft).restart)
	case "lasting":
		d.add(scenarios.Step{At: r.At}, func(d *draft, s *scenarios.Step) {
			d.apiFault(s)
			s.APIFault.Op, s.APIFault.Group, s.APIFault.Skip = op, "", r.Nth-1
		})
	default:
		d.add(scenarios.Step{At: r.At}, func(_ *draft, s *scenarios.Step) {
			s.APIFault = &scenarios.APIFault{Op: op, Effect: how, Skip: r.Nth - 1, Count: 1, For: 5 * time.Minute}
		})
	}
}

// someTime returns the time of one of the steps.
func (d *draft) someTime() time.Duration {
	if len(d.sc.Timeline) == 0 {
		return time.Minute
	}
	return max(evenly(d, "step", d.sc.Timeline...).At.Round(time.Minute), time.Minute)
}

func (d *draft) addEpisode() { d.drawEpisode(d.someTime(), d.drawSwarm()) }

func (d *draft) addFault() { d.add(d.drawTrigger(d.someTime()), evenly(d, "verb", faults...).draw) }

// someStep returns the index of a step that no other depends on, or -1.
func (d *draft) someStep() int {
	free := []int{-1}
	for i, step := range d.sc.Timeline {
		if step.CreateGroup == nil && !d.Written(step) {
			free = append(free, i)
		}
	}
	return evenly(d, "step", free...)
}

func (d *draft) dropStep() {
	if i := d.someStep(); i >= 0 {
		d.sc.Timeline = slices.Delete(d.sc.Timeline, i, i+1)
	}
}

func (d *draft) moveStep() {
	if i := d.someStep(); i >= 0 {
		step := &d.sc.Timeline[i]
		by := evenly(d, "by", -10*time.Minute, -2*time.Minute, -20*time.Second, 20*time.Second, 2*time.Minute, 10*time.Minute)
		step.At, step.Repeat = max(step.At+by, 0), nil
	}
}

func (d *draft) changeSettings() {
	a := &d.sc.Autoscaler
	if d.Kind != scenarios.KindClusterAutoscaler || d.oneIn("all settings", 8) {
		d.drawAutoscaler()
		return
	}
	for range evenly(d, "flags", 1, 2, 4) {
		for flag := range strings.FieldsSeq(evenly(d, "flag", rareFlags...)) {
			name, _, _ := strings.Cut(flag, "=")
			a.Args = append(slices.DeleteFunc(a.Args, func(old string) bool { return strings.HasPrefix(old, name+"=") }), flag)
		}
	}
}

func (d *draft) changeCluster() {
	sc := d.sc
	if d.Kind == scenarios.KindKarpenter || len(sc.Groups) == 0 {
		d.changeSettings()
		return
	}
	switch evenly(d, "part", "group", "group", "twin", "workload", "workload", "manifest") {
	case "group":
		old := &sc.Groups[d.between("group", 0, len(sc.Groups)-1)]
		g := d.drawGroup(old.Name)
		// The workloads and the steps speak of its zones and its size.
		g.Size, g.Min, g.Max, g.Zones, g.Managed = old.Size, old.Min, old.Max, old.Zones, old.Managed
		if d.oneIn("empty", 4) {
			g.Size, g.Min = 0, 0
		}
		for range 3 {
			d.drawNodeFeatures(&g)
		}
		*old = g
	case "twin":
		twin := scenariofile.Clone(sc).Groups[0]
		twin.Name, twin.Zones = fmt.Sprintf("%s%c", groupPrefix, 'a'+len(sc.Groups)), []string{pick(d, "zone", "a", "b", "c")}
		sc.Groups = append(sc.Groups, twin)
	case "workload":
		sc.Workloads = append(sc.Workloads, d.drawWorkload(fmt.Sprintf("app%d", len(sc.Workloads))))
	case "manifest":
		drawn := func(o scenarios.Object) bool { return o.Kind == "StatefulSet" }
		if d.placesPods() && !slices.ContainsFunc(sc.Objects, drawn) {
			d.drawManifest()
		}
	}
	d.drawTypeStatement()
	d.fitSettings()
}

// fitSettings gives the autoscaler what a changed cluster needs it to know.
func (d *draft) fitSettings() {
	a := &d.sc.Autoscaler
	if a.Config != nil {
		a.Config = d.drawEscalatorConfig()
	} else if flag := d.startupTaintFlag(); flag != "" && !slices.Contains(a.Args, flag) {
		a.Args = append(a.Args, flag)
	}
}
