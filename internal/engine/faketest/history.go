package faketest

import "github.com/simrun/simrun/internal/world"

// History is what has happened in a world.
type History struct{ changes []world.Change }

// Record keeps every change from now on.
func Record(w *world.World) *History {
	h := &History{}
	w.Observe(func(c *world.Change) { h.changes = append(h.changes, *c) })
	return h
}

// Changes returns those of one kind.
func (h *History) Changes(kind world.Kind) (changes []world.Change) {
	for _, c := range h.changes {
		if c.Kind == kind {
			changes = append(changes, c)
		}
	}
	return changes
}

// Requests returns the summaries of the answered requests that a scenario's pattern covers.
func (h *History) Requests(pattern string) (summaries []string) {
	for _, c := range h.Changes(world.Answered) {
		if c.Request.Op.Matches(pattern) {
			summaries = append(summaries, c.Request.Summary)
		}
	}
	return summaries
}

// LastRequest returns the latest that was answered.
func (h *History) LastRequest() *world.Request {
	answered := h.Changes(world.Answered)
	return answered[len(answered)-1].Request
}
