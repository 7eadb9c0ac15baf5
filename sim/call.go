package sim

import (
	"errors"
	"fmt"

	"github.com/simrun/simrun/internal/contract"
	"github.com/simrun/simrun/internal/fake/kube"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// caller is a process that takes call steps. It tells the engine through beginCall and endCall.
type caller interface{ offer(contract.Call) }

// callQueue hands the autoscaler one call at a time.
type callQueue struct {
	waiting []*attempt
	// offered is set while the first has been handed over, and release once it has begun.
	offered bool
	release func()
}

// attempt is one try of a call step.
type attempt struct {
	*step
	servers        []*world.Server
	times, retries int
}

func (e *engine) call(s *step) {
	a := &attempt{step: s, times: s.Call.Times, retries: s.Call.Retries}
	for _, name := range s.Call.DeleteNodes {
		server := e.world.Server(name)
		if server == nil {
			return
		}
		a.servers = append(a.servers, server)
	}
	e.queueCall(a)
}

func (e *engine) queueCall(a *attempt) {
	e.calls.waiting = append(e.calls.waiting, a)
	e.offerCall()
}

func (e *engine) offerCall() {
	q := &e.calls
	if q.offered || len(q.waiting) == 0 || !e.process.running {
		return
	}
	q.offered = true
	a := q.waiting[0]
	call := contract.Call{Group: a.Call.Group, IncreaseSize: a.Call.IncreaseSize, DecreaseTargetSize: a.Call.DecreaseTargetSize}
	for _, server := range a.servers {
		call.DeleteNodes = append(call.DeleteNodes, kube.LastSeen(server))
	}
	e.process.Process.(caller).offer(call)
}

func (e *engine) beginCall() {
	a := e.calls.waiting[0]
	a.fire()
	e.trace.process("the call begins")
	e.world.Calling = true
	var ends []func()
	for _, server := range a.servers {
		ends = append(ends, e.world.BeginCall(server))
		// A provider goes by the id, which a recreated server inherits.
		for _, heir := range server.Group.Servers {
			if heir != server && heir.ProviderID == server.ProviderID {
				ends = append(ends, e.world.BeginCall(heir))
			}
		}
	}
	e.calls.release = func() {
		e.world.Calling = false
		for _, end := range ends {
			end()
		}
	}
}

func (e *engine) endCall(err error) {
	q := &e.calls
	a := q.waiting[0]
	q.release()
	q.waiting, q.offered, q.release = q.waiting[1:], false, nil
	if err == nil {
		e.trace.process("the call succeeds")
	} else {
		e.trace.process("the call fails: " + err.Error())
	}
	if err != nil && a.retries > 0 {
		a.retries--
	} else {
		e.expect(a, err)
		a.times, a.retries = a.times-1, a.Call.Retries
	}
	if a.times > 0 {
		e.world.After(a.Call.Every, func() { e.queueCall(a) })
	}
	e.offerCall()
}

func (e *engine) expect(a *attempt, err error) {
	complaint := ""
	switch {
	case a.Call.Expect == "":
		return
	case a.Call.Expect == scenarios.ExpectOK && err != nil:
		complaint = fmt.Sprintf("`%s` failed: %v", a.text, err)
	case a.Call.Expect == scenarios.ExpectError && err == nil:
		complaint = fmt.Sprintf("`%s` succeeded", a.text)
	}
	e.judge.Judged(judge.Assert, a.Line, complaint)
}

// abortCall fails the call in progress. One that had not begun waits for the autoscaler's next life.
func (e *engine) abortCall() {
	if e.calls.release != nil {
		e.endCall(errors.New("the autoscaler ended during the call"))
	}
	e.calls.offered = false
}
