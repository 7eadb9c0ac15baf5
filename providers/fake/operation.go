package fake

import (
	"fmt"
	"time"
)

// Operation is work that goes on after its request has been answered.
type Operation struct {
	// ID counts the run's operations from 1.
	ID int
	// Ended is zero while it runs.
	Started, Ended time.Time
	Failed         bool
	// Code says why it failed. Under the effect failLater it is empty, unless the scenario gives one.
	Code string
}

// Running reports whether it has yet to end.
func (o Operation) Running() bool { return o.Ended.IsZero() }

// doom is the effect failLater on one request.
type doom struct {
	code string
	// met is set once the request has begun an operation.
	met bool
}

// Begin starts an operation. When it has taken its time, finish does what is left, through a Request of its own, and
// returns a code if that fails. It may be nil. What it changes is put down to this request.
//
// Under the effect failLater, the route's calls change no group, finish is not called, and the operation fails.
func (r *Request) Begin(takes time.Duration, finish func(*Request) (code string)) Operation {
	if !r.isWrite("begins an operation") {
		return Operation{}
	}
	c := r.cloud
	op := Operation{ID: len(c.operations) + 1, Started: r.Now()}
	c.operations = append(c.operations, op)
	if r.doom != nil {
		r.doom.met = true
	}
	c.w.After(takes, func() {
		later := *r
		later.handles = nil
		switch {
		case r.doom != nil:
			op.Failed, op.Code = true, r.doom.code
		case finish != nil:
			op.Code = finish(&later)
			op.Failed = op.Code != ""
		}
		if later.mistake != nil {
			// There is no answer left to carry it. The engine makes an error of the run.
			panic(fmt.Sprintf("the operation of %s: %v", r.matched.Pattern, later.mistake))
		}
		op.Ended = r.Now()
		c.operations[op.ID-1] = op
	})
	return op
}

// Operation returns the one with that ID, as it stands.
func (r *Request) Operation(id int) (Operation, bool) {
	if id < 1 || id > len(r.cloud.operations) {
		return Operation{}, false
	}
	return r.cloud.operations[id-1], true
}
