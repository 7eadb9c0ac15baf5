package drawing

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/simrun/simrun/internal/document"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// These bound a timeline, however long its run.
const (
	mostPoints = 2000
	mostLanes  = 5000
	mostPhases = 40_000
	// The list keeps the first events of each kind, and what leads up to the first violations.
	mostEvents   = 4000
	mostChatter  = 400
	leadUpEvents = 60
	mostLeadUps  = 40
	longestText  = 600
)

// Timeline condenses the events of one run for the HTML report. The zero value is ready to use.
type Timeline struct {
	groups  []*groupCurves
	pending curve
	lanes   []*lane
	// marks holds the times of the requests.
	reads, writes, failures marks

	byGroup  map[string]*groupCurves
	byServer map[string]*lane
	phases   int
	// crowded is set once a server or a change to one has been left out.
	crowded bool

	listed []listedEvent
	// unlisted holds, by kind, the latest events that did not fit.
	unlisted map[sim.EventKind][]listedEvent
	seen     map[sim.EventKind]int
	total    int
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

type listedEvent struct {
	At      float64       `json:"at"`
	Kind    sim.EventKind `json:"kind"`
	Actor   string        `json:"actor,omitempty"`
	Text    string        `json:"text"`
	Request int           `json:"request,omitempty"`
	// Order is its place in the whole trace.
	Order int `json:"order"`
}

// Add takes the run's next event.
func (t *Timeline) Add(e sim.Event) {
	if t.seen == nil {
		t.byGroup, t.byServer = map[string]*groupCurves{}, map[string]*lane{}
		t.seen, t.unlisted = map[sim.EventKind]int{}, map[sim.EventKind][]listedEvent{}
	}
	at := math.Round(e.AtSeconds*1000) / 1000
	switch {
	case e.Kind == sim.EventPod:
		t.pending.set(at, e.Pending)
		return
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
	t.list(e, at)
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

func (t *Timeline) list(e sim.Event, at float64) {
	text := e.Text
	if len(text) > longestText {
		text = text[:longestText] + "..."
	}
	t.total++
	t.seen[e.Kind]++
	event := listedEvent{
		At:      at,
		Kind:    e.Kind,
		Actor:   e.Actor,
		Text:    prose.Printable(text),
		Request: e.Request,
		Order:   t.total,
	}
	limit, remembered := mostEvents, mostEvents
	if e.Kind == sim.EventRead || e.Kind == sim.EventLog {
		limit, remembered = mostChatter, leadUpEvents
	}
	if t.seen[e.Kind] <= limit {
		t.listed = append(t.listed, event)
	} else {
		t.unlisted[e.Kind] = append(t.unlisted[e.Kind], event)
	}
	if len(t.unlisted[e.Kind]) == 2*remembered {
		t.unlisted[e.Kind] = slices.Delete(t.unlisted[e.Kind], 0, remembered)
	}
	if e.Kind == sim.EventViolation && t.seen[e.Kind] <= mostLeadUps {
		t.listLeadUp(e.Request)
	}
}

func (t *Timeline) listLeadUp(cause int) {
	for kind, events := range t.unlisted {
		cut := max(len(events)-leadUpEvents, 0)
		t.listed, events = append(t.listed, events[cut:]...), events[:cut]
		i := slices.IndexFunc(events, func(e listedEvent) bool { return e.Request == cause })
		if i >= 0 &&
			kind == sim.EventWrite {
			t.listed = append(t.listed, events[i])
			events = slices.Delete(events, i, i+1)
		}
		t.unlisted[kind] = events
	}
}

// Drawing is what the page's script is given of one run.
type Drawing struct {
	Seconds  float64        `json:"seconds"`
	Groups   []*groupCurves `json:"groups"`
	Pending  curve          `json:"pending"`
	Lanes    []*lane        `json:"lanes"`
	Faults   []sim.Fault    `json:"faults"`
	Reads    []float64      `json:"reads"`
	Writes   []float64      `json:"writes"`
	Failures []float64      `json:"failures"`
	Events   []listedEvent  `json:"events"`
	// Notes say what has been left out.
	Notes []string `json:"notes"`
}

// Draw returns nil if there has been no event.
func (t *Timeline) Draw(r sim.Result) *Drawing {
	if t.total == 0 {
		return nil
	}
	slices.SortFunc(t.listed, func(a, b listedEvent) int { return cmp.Compare(a.Order, b.Order) })
	d := &Drawing{
		Seconds:  r.VirtualSeconds,
		Groups:   document.OrEmpty(t.groups),
		Pending:  document.OrEmpty(t.pending),
		Lanes:    document.OrEmpty(t.lanes),
		Faults:   document.OrEmpty(r.Faults),
		Reads:    document.OrEmpty(t.reads.times),
		Writes:   document.OrEmpty(t.writes.times),
		Failures: document.OrEmpty(t.failures.times),
		Events:   document.OrEmpty(t.listed),
		Notes:    []string{},
	}
	if left := t.total - len(t.listed); left > 0 {
		d.Notes = append(d.Notes, "The list leaves out "+prose.Plural(left, "event")+", which the run's trace file has.")
	}
	if t.crowded {
		d.Notes = append(d.Notes, "The lanes leave out the later servers and changes.")
	}
	if grain := max(t.reads.grain, t.writes.grain, t.failures.grain); grain > 0 {
		d.Notes = append(d.Notes, "Requests up to "+prose.Seconds(math.Ceil(grain))+" apart may share a marker.")
	}
	return d
}

// curve is a count over time, as pairs of a time and the value from then on.
type curve [][2]float64

func (c *curve) set(at float64, count int) {
	points := *c
	if n := len(points); n > 0 && points[n-1][0] == at {
		points = points[:n-1]
	}
	if n := len(points); n == 0 || points[n-1][1] != float64(count) {
		points = append(points, [2]float64{at, float64(count)})
	}
	*c = points
	if len(points) > mostPoints {
		c.thin()
	}
}

// thin keeps the lowest, the highest and the last point of each slice of time, so no peak is lost.
func (c *curve) thin() {
	points := *c
	grain := points[len(points)-1][0] / (mostPoints / 6)
	kept := curve{points[0]}
	for rest := points[1:]; len(rest) > 0; {
		n, low, high := 0, 0, 0
		for ; n < len(rest) && rest[n][0] <= rest[0][0]+grain; n++ {
			if rest[n][1] < rest[low][1] {
				low = n
			} else if rest[n][1] > rest[high][1] {
				high = n
			}
		}
		for _, i := range slices.Compact([]int{min(low, high), max(low, high), n - 1}) {
			kept = append(kept, rest[i])
		}
		rest = rest[n:]
	}
	*c = kept
}

// marks are moments, of which those within grain of the one before are left out.
type marks struct {
	times []float64
	grain float64
}

func (m *marks) add(at float64) {
	if n := len(m.times); n > 0 && at-m.times[n-1] <= m.grain {
		return
	}
	m.times = append(m.times, at)
	if len(m.times) > mostPoints {
		all := m.times
		m.times, m.grain = nil, at/(mostPoints/2)
		for _, earlier := range all {
			m.add(earlier)
		}
	}
}
