// Package drawing condenses the traces of runs into what the HTML report's script draws.
package drawing

import (
	"encoding/json"
	"io"
	"maps"

	"github.com/simrun/simrun/sim"
)

// A report draws runs until it has this many bytes of them. Those that went as expected stop
// sooner, to leave room for the others.
const (
	roomForExpected = 8 << 20
	roomForAll      = 24 << 20
)

// Set holds the drawings of one report, by each run's place in it. It has no exported method, so that
// reports.HTML, which embeds it, promises other modules nothing of them.
type Set struct {
	encoded map[int]json.RawMessage
	size    int
	// covered says in text what an exploration tried.
	covered string
}

// Holder is whatever embeds a Set.
type Holder interface{ set() *Set }

func (s *Set) set() *Set { return s }

// Keep gives the run at a place the drawing that draw returns, if there is room and that is not nil.
func Keep(h Holder, place int, r sim.Result, draw func() *Drawing) {
	s := h.set()
	unexpected := r.Status == sim.Failed || r.Status == sim.Error
	if s.size >= roomForAll || s.size >= roomForExpected && !unexpected {
		return
	}
	d := draw()
	if d == nil {
		return
	}
	// Marshal escapes <, > and &, so no text can end the script element. It fails only on a time that is no number.
	if data, err := json.Marshal(d); err == nil {
		if s.encoded == nil {
			s.encoded = map[int]json.RawMessage{}
		}
		s.encoded[place], s.size = data, s.size+len(data)
	}
}

// Encoded returns the JSON of the drawing at a place, or nothing.
func Encoded(h Holder, place int) json.RawMessage { return h.set().encoded[place] }

// Saved is what Save writes. It lets a merge draw what only a shard has traced.
type Saved map[int]*Drawing

// Save writes the drawings so far.
func Save(w io.Writer, h Holder) error {
	all := map[int]json.RawMessage{}
	maps.Copy(all, h.set().encoded)
	return json.NewEncoder(w).Encode(all)
}

// Reorder follows the runs of a report to their new places. Each entry of from is a run's old place.
func Reorder(h Holder, from []int) {
	s := h.set()
	old := s.encoded
	s.encoded = map[int]json.RawMessage{}
	for place, was := range from {
		if old[was] != nil {
			s.encoded[place] = old[was]
		}
	}
}

// Cover adds to the text that tells what the runs covered.
func Cover(h Holder, text string) { h.set().covered += text }

// Covered returns that text.
func Covered(h Holder) string { return h.set().covered }
