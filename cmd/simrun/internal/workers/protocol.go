package workers

import "github.com/simrun/simrun/sim"

// The parent writes a request to one pipe, and reads messages from another until one has a result.
// They are not standard input and output, which the code under test may use.
const (
	workerVariable = "SIMRUN_WORKER"
	requestsFD     = 3
	messagesFD     = 4
)

type request struct {
	Job    Job
	Traced bool
	// Eager asks for the autoscaler's identity and then every event, each sent at once, so that
	// none is lost if the worker dies.
	Eager bool
}

// message has one of Identity, Event, Said and Result.
type message struct {
	Identity *sim.Identity `json:",omitempty"`
	Event    *sim.Event    `json:",omitempty"`
	// Hashed is the event's field, which JSON leaves out.
	Hashed bool `json:",omitempty"`
	// Said is a line of the autoscaler's log as it is written, ahead of its Event.
	Said   *sim.Event  `json:",omitempty"`
	Result *sim.Result `json:",omitempty"`
	// Reached comes with Result, for a job that follows lines.
	Reached []int `json:",omitempty"`
}

func (m message) event() sim.Event {
	e := *m.Event
	e.Hashed = m.Hashed
	return e
}
