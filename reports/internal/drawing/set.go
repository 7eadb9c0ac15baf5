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

// Set holds the drawings of one report, by each run's place in it.
type Set struct {
	encoded map[int]json.RawMessage
	size    int
}

// Keep gives the run at a place the drawing that draw returns, if there is room and that is not nil.
func (s *Set) Keep(place int, r sim.Result, draw func() *Drawing) {
	if s.size >= roomForAll || s.size >= roomForExpected && !r.Status.Unexpected() {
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
func (s *Set) Encoded(place int) json.RawMessage { return s.encoded[place] }

// Save writes the drawings so far.
func (s *Set) Save(w io.Writer) error {
	all := map[int]json.RawMessage{}
	maps.Copy(all, s.encoded)
	return json.NewEncoder(w).Encode(all)
}

// Reorder follows the runs of a report to their new places. Each entry of from is a run's old place.
func (s *Set) Reorder(from []int) {
	old := s.encoded
	s.encoded = map[int]json.RawMessage{}
	for place, was := range from {
		if old[was] != nil {
			s.encoded[place] = old[was]
		}
	}
}
