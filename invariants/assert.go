package invariants

import (
	"cmp"
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/load/knownbugs"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

var assertions = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    judge.Assert,
		Promise: "The scenario's assertions, and its calls' expectations, hold.",
		Fixed:   true,
		Check:   checkAssertions,
	},
	Scope: judge.WholeRun,
	Start: startAssertions,
}

// clockTick is how often an expression that depends on the time is evaluated when nothing happens.
const clockTick = time.Second

// assertion follows one entry of assert.
type assertion struct {
	scenarios.Assertion
	check *judge.Check
	facts *facts
	*expression
	until time.Duration
	// due is set when its window opens or closes, and decided once its outcome is known.
	due, decided bool
	callsSeen    int
}

func startAssertions(check *judge.Check) error {
	w := check.World
	check.On(func(c *judge.Change) {
		if c.Kind == world.CallEnded {
			judgeCall(check, c)
		}
	})
	if len(w.Scenario.Assert) == 0 {
		return nil
	}
	facts := newFacts(w)
	check.On(facts.observe)
	var all []*assertion
	for _, spec := range w.Scenario.Assert {
		compiled, err := compile(source(spec))
		if err != nil {
			return fmt.Errorf("the assertion on line %d: %w", spec.Line, err)
		}
		a := &assertion{
			Assertion:  spec,
			check:      check,
			facts:      facts,
			expression: compiled,
			until:      min(*cmp.Or(spec.Until, new(world.Never)), w.Scenario.Duration),
		}
		w.After(a.until, func() { a.due = true })
		if a.Finally == "" {
			w.After(a.From, a.tick)
		}
		all = append(all, a)
	}
	check.OnInstant(func() {
		for _, a := range all {
			a.settle()
		}
	})
	return nil
}

func source(a scenarios.Assertion) string { return cmp.Or(a.Always, a.Eventually, a.Finally) }

func (a *assertion) tick() {
	a.due = true
	if a.usesClock && !a.decided {
		// Long runs tick more slowly, so that their cost follows what happens in them.
		a.check.World.After(max(clockTick, (a.until-a.From)/20000), a.tick)
	}
}

func (a *assertion) settle() {
	now := a.check.World.Now()
	fresh := a.due || a.check.Changed() || a.usesCalls && a.callsSeen != a.facts.requests
	if a.decided || !fresh || now < a.From || a.Finally != "" && now < a.until {
		return
	}
	a.due, a.callsSeen = false, a.facts.requests
	holds, err := a.eval(a.facts)
	last := now >= a.until
	switch {
	case err != nil:
		a.fail("could not be evaluated: " + err.Error())
	case holds:
		a.check.Judged = true
		a.decided = last || a.Eventually != ""
	case a.Always != "":
		a.fail("does not hold" + a.values(a.facts))
	case a.Finally != "":
		a.fail("does not hold at the end" + a.values(a.facts))
	case last:
		a.fail("never came true" + a.values(a.facts))
	}
}

func (a *assertion) fail(how string) {
	a.decided = true
	subject := "`" + source(a.Assertion) + "`"
	if a.Name != "" {
		subject = a.Name + ": " + subject
	}
	a.check.Report(judge.Violation{
		Line: a.Line, Assertion: knownbugs.AssertionName(a.Assertion), Message: subject + " " + how,
	})
}

// judgeCall holds the outcome of a call step against its expect key.
func judgeCall(check *judge.Check, c *judge.Change) {
	step := c.Step
	check.Judged = check.Judged || step.Call.Expect != ""
	fail := func(how string) {
		check.Report(judge.Violation{Line: step.Line, Assertion: step.Text, Message: "`" + step.Text + "` " + how})
	}
	switch {
	case step.Call.Expect == scenarios.ExpectOK && c.Err != nil:
		fail("failed: " + c.Err.Error())
	case step.Call.Expect == scenarios.ExpectError && c.Err == nil:
		fail("succeeded")
	}
}
