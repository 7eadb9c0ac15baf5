package drawing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// class is a sort of event with its own room in the list, so that many of one sort never displace another.
type class struct {
	// filter is the checkbox that shows it, if it has one, and noun what a gap calls it.
	filter, noun string
	room         int
}

var (
	violation    = &class{"", "violation", 4000}
	repeat       = &class{"", "repeated violation", 1000}
	step         = &class{"", "event", 4000}
	change       = &class{"change", "change", 4000}
	scaling      = &class{"write", "write", 4000}
	nodeWrite    = &class{"write", "node or pod write", 4000}
	failure      = &class{"failed", "failed request", 2000}
	logLine      = &class{"log", "log line", 400}
	read         = &class{"read", "read", 400}
	housekeeping = &class{"housekeeping", "housekeeping write", 100}
)

var byKind = map[sim.EventKind]*class{
	sim.EventWrite: scaling, sim.EventLog: logLine, sim.EventChange: change,
	sim.EventViolation: violation, sim.EventHarm: violation, sim.EventRepeat: repeat,
}

func classOf(e sim.Event) *class {
	switch {
	case e.Failed:
		return failure
	case e.Kind == sim.EventRead:
		return read
	case e.Housekeeping:
		return housekeeping
	case e.Kind == sim.EventWrite && (strings.HasPrefix(e.Op, "kube.nodes") || strings.HasPrefix(e.Op, "kube.pods")):
		return nodeWrite
	}
	return cmp.Or(byKind[e.Kind], step)
}

// Once a class has no room, the list still takes what surrounds the first violations, and the log around
// the first writes that scale.
const (
	eventsAroundViolation = 60
	mostViolationLeadUps  = 40
	linesAroundWrite      = 8
	mostWriteLeadUps      = 150
	eventsAtEnd           = 10
	// remembered is how far back a violation's request can be found.
	remembered = 4000
	// longestText bounds the page. The page itself folds much shorter lines.
	longestText = 10_000
)

type listedEvent struct {
	At      float64       `json:"at"`
	Kind    sim.EventKind `json:"kind"`
	Filter  string        `json:"filter,omitempty"`
	Actor   string        `json:"actor,omitempty"`
	Text    string        `json:"text"`
	Request int           `json:"request,omitempty"`
	// Order is its place in the whole trace. A gap has that of the event before it.
	Order int `json:"order"`

	// nth is its place in its class, from 1.
	nth int
}

// list picks the events that the page has rows for.
type list struct {
	shelves []*shelf
	total   int
}

// shelf holds the events of one class.
type shelf struct {
	*class
	seen int
	// wanted is the place up to which events are kept, whatever the room.
	wanted int
	// spare holds the latest events that did not fit.
	kept, spare []listedEvent
}

func (l *list) shelf(c *class) *shelf {
	i := slices.IndexFunc(l.shelves, func(s *shelf) bool { return s.class == c })
	if i < 0 {
		i, l.shelves = len(l.shelves), append(l.shelves, &shelf{class: c})
	}
	return l.shelves[i]
}

func (l *list) add(e sim.Event, at float64) {
	s := l.shelf(classOf(e))
	l.total++
	s.seen++
	text := e.Text
	if len(text) > longestText {
		text = text[:longestText] + "... (the trace file has the rest)"
	}
	row := listedEvent{
		At: at, Kind: e.Kind, Filter: s.filter, Actor: e.Actor, Text: prose.Printable(text), Request: e.Request,
		Order: l.total, nth: s.seen,
	}
	if s.seen <= max(s.room, s.wanted) {
		s.kept = append(s.kept, row)
	} else {
		s.spare = append(s.spare, row)
	}
	if len(s.spare) == 2*remembered {
		s.spare = slices.Delete(s.spare, 0, remembered)
	}
	switch {
	case s.class == scaling && s.seen <= mostWriteLeadUps:
		l.shelf(logLine).keepAround(linesAroundWrite)
	case s.class == violation && s.seen <= mostViolationLeadUps:
		for _, other := range l.shelves {
			other.keepRequest(e.Request)
			other.keepAround(eventsAroundViolation)
		}
	}
}

// keepAround keeps the last n events, and the next n.
func (s *shelf) keepAround(n int) {
	s.keepLatest(n)
	s.wanted = max(s.wanted, s.seen+n)
}

// keepLatest keeps those of the last n events that are still spare.
func (s *shelf) keepLatest(n int) {
	if i := slices.IndexFunc(s.spare, func(e listedEvent) bool { return e.nth > s.seen-n }); i >= 0 {
		s.kept, s.spare = append(s.kept, s.spare[i:]...), s.spare[:i]
	}
}

func (s *shelf) keepRequest(number int) {
	i := slices.IndexFunc(s.spare, func(e listedEvent) bool { return e.Request == number && e.Kind == sim.EventWrite })
	if i >= 0 {
		s.kept = append(s.kept, s.spare[i])
		s.spare = slices.Delete(s.spare, i, i+1)
	}
}

// rows returns the list in order, with a row for each gap, and how many events it leaves out.
func (l *list) rows() (rows []listedEvent, left int) {
	byOrder := func(a, b listedEvent) int { return cmp.Compare(a.Order, b.Order) }
	for _, s := range l.shelves {
		s.keepLatest(eventsAtEnd)
		slices.SortFunc(s.kept, byOrder)
		for i, e := range s.kept {
			if i > 0 && e.nth > s.kept[i-1].nth+1 {
				rows = append(rows, s.gap(s.kept[i-1], e))
			}
			rows = append(rows, e)
		}
		left += s.seen - len(s.kept)
	}
	slices.SortStableFunc(rows, byOrder)
	return rows, left
}

func (s *shelf) gap(before, after listedEvent) listedEvent {
	text := fmt.Sprintf(
		"%s left out, from here to %s",
		prose.Plural(after.nth-before.nth-1, s.noun),
		prose.Seconds(after.At),
	)
	return listedEvent{At: before.At, Kind: sim.EventGap, Filter: s.filter, Text: text, Order: before.Order}
}
