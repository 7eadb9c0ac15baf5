package drawing

import (
	"math"
	"strconv"

	"github.com/simrun/simrun/internal/output/document"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// These bound a timeline, however long its run.
const (
	mostLanes     = 5000
	mostPhases    = 40_000
	mostWorkloads = 50
)

// Timeline condenses the events of one run for the HTML report. The zero value is ready to use.
type Timeline struct {
	groups    []*groupCurves
	pending   curve
	workloads []*workloadCurves
	lanes     []*lane
	// marks holds the times of the requests and of the violations.
	reads, writes, failures, violations marks

	byGroup  map[string]*groupCurves
	byServer map[string]*lane
	// byWorkload holds nil for a workload that there is no room for.
	byWorkload map[string]*workloadCurves
	phases     int
	// crowded is set once a server or a change to one has been left out.
	crowded bool

	list list
}

type groupCurves struct {
	Name     string `json:"name"`
	Target   curve  `json:"target"`
	Intended curve  `json:"intended"`
	Ready    curve  `json:"ready"`
}

type lane struct {
	Name   string    `json:"name"`
	Group  string    `json:"group"`
	Times  []float64 `json:"times"`
	Phases []string  `json:"phases"`
}

type workloadCurves struct {
	Name   string `json:"name"`
	Ready  curve  `json:"ready"`
	Wanted curve  `json:"wanted"`
}

// Add takes the run's next event.
func (t *Timeline) Add(e sim.Event) {
	if t.byGroup == nil {
		t.byGroup, t.byServer = map[string]*groupCurves{}, map[string]*lane{}
		t.byWorkload = map[string]*workloadCurves{}
	}
	at := math.Round(e.AtSeconds*1000) / 1000
	if e.Workload != nil {
		t.count(*e.Workload, at)
	}
	if e.Kind == sim.EventViolation || e.Kind == sim.EventRepeat {
		t.violations.add(at)
	}
	switch {
	case e.Kind == sim.EventPod:
		t.pending.set(at, e.Pending)
		return
	case classOf(e) == housekeeping:
	case e.Kind == sim.EventRead, e.Kind == sim.EventWrite:
		t.marksOf(e).add(at)
	case e.Size != nil:
		g := t.group(e)
		g.Target.set(at, e.Size.Target)
		g.Intended.set(at, max(e.Size.Intended, e.Size.Target))
		g.Ready.set(at, e.Size.Ready)
		t.pending.set(at, e.Size.Pending)
	}
	if e.Server != "" {
		t.enter(e.Group, e.Server, at, e.Phase)
	}
	t.list.add(e, at)
}

func (t *Timeline) count(pods sim.Pods, at float64) {
	w, seen := t.byWorkload[pods.Name]
	if !seen && len(t.workloads) < mostWorkloads {
		w = &workloadCurves{Name: pods.Name}
		t.workloads = append(t.workloads, w)
	}
	t.byWorkload[pods.Name] = w
	if w != nil {
		w.Ready.set(at, pods.Ready)
		w.Wanted.set(at, pods.Wanted)
	}
}

func (t *Timeline) marksOf(request sim.Event) *marks {
	switch {
	case request.Failed:
		return &t.failures
	case request.Kind == sim.EventWrite:
		return &t.writes
	}
	return &t.reads
}

func (t *Timeline) group(first sim.Event) *groupCurves {
	g := t.byGroup[first.Group]
	if g == nil {
		g = &groupCurves{Name: first.Group}
		t.byGroup[g.Name], t.groups = g, append(t.groups, g)
		// The first servers are Ready before time 0, so no event tells of them.
		for i := range first.Size.Ready {
			t.enter(g.Name, g.Name+"-"+strconv.Itoa(i), 0, "ready")
		}
	}
	return g
}

func (t *Timeline) enter(group, server string, at float64, phase string) {
	l := t.byServer[server]
	switch {
	case l != nil && l.Phases[len(l.Phases)-1] == phase:
		return
	case l == nil && (len(t.lanes) == mostLanes || t.phases >= mostPhases):
		t.crowded = true
		return
	case l == nil:
		l = &lane{Name: server, Group: group}
		t.byServer[server], t.lanes = l, append(t.lanes, l)
	case t.phases >= mostPhases:
		// The lane ends here, since it must not go on showing a phase that is over.
		t.crowded, phase = true, "unknown"
		if l.Phases[len(l.Phases)-1] == phase {
			return
		}
	}
	t.phases++
	l.Times, l.Phases = append(l.Times, at), append(l.Phases, phase)
}

// Drawing is what the page's script is given of one run.
type Drawing struct {
	Seconds    float64           `json:"seconds"`
	Groups     []*groupCurves    `json:"groups"`
	Pending    curve             `json:"pending"`
	Workloads  []*workloadCurves `json:"workloads"`
	Lanes      []*lane           `json:"lanes"`
	Faults     []sim.Fault       `json:"faults"`
	Harm       []sim.Harm        `json:"harm"`
	Reads      []float64         `json:"reads"`
	Writes     []float64         `json:"writes"`
	Failures   []float64         `json:"failures"`
	Violations []float64         `json:"violations"`
	Events     []listedEvent     `json:"events"`
	// Notes say what has been left out.
	Notes []string `json:"notes"`
}

// Draw returns nil if there has been no event.
func (t *Timeline) Draw(r sim.Result) *Drawing {
	if t.list.total == 0 {
		return nil
	}
	events, left := t.list.rows()
	d := &Drawing{
		Seconds:    r.VirtualSeconds,
		Groups:     document.OrEmpty(t.groups),
		Pending:    document.OrEmpty(t.pending),
		Lanes:      document.OrEmpty(t.lanes),
		Faults:     document.OrEmpty(r.Faults),
		Harm:       document.OrEmpty(r.Harm),
		Reads:      document.OrEmpty(t.reads.times),
		Writes:     document.OrEmpty(t.writes.times),
		Failures:   document.OrEmpty(t.failures.times),
		Violations: document.OrEmpty(t.violations.times),
		Workloads:  document.OrEmpty(t.workloads),
		Events:     events,
		Notes:      []string{},
	}
	if left > 0 {
		d.Notes = append(d.Notes, "The list leaves out "+prose.Plural(left, "event")+", which the run's trace file has.")
	}
	if t.crowded {
		d.Notes = append(d.Notes, "The lanes leave out the later servers and changes.")
	}
	if left := len(t.byWorkload) - len(t.workloads); left > 0 {
		d.Notes = append(d.Notes, "The ready pods leave out the last "+prose.Plural(left, "workload")+".")
	}
	if grain := max(t.reads.grain, t.writes.grain, t.failures.grain, t.violations.grain); grain > 0 {
		d.Notes = append(
			d.Notes,
			"Requests or violations up to "+prose.Seconds(math.Ceil(grain))+" apart may share a marker.",
		)
	}
	return d
}
