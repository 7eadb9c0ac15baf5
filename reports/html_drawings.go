package reports

import (
	"encoding/json"
	"io"

	"github.com/simrun/simrun/sim"
)

// Drawings are the timelines of a shard's report, by each run's place in it. They let a merge draw
// what only the shard has traced.
type Drawings map[int]*drawing

// WriteDrawings writes the timelines so far, as JSON that reads back as Drawings.
func (h *HTML) WriteDrawings(w io.Writer) error {
	all := make(map[int]json.RawMessage, len(h.drawings))
	for index, text := range h.drawings {
		all[index] = json.RawMessage(text)
	}
	return json.NewEncoder(w).Encode(all)
}

// Redraw gives the report's run at index the timeline that it had at another place in its shard, if it had one.
func (h *HTML) Redraw(index int, r sim.Result, shard Drawings, place int) {
	if d := shard[place]; d != nil && h.hasRoom(r) {
		h.keep(index, d)
	}
}
