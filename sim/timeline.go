package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/scenariofile"
	"github.com/simrun/simrun/internal/wire"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

type timeline struct {
	steps []*step
	// due holds the steps of each coming instant, so that repeats keep to file order too.
	due map[time.Duration][]*step
}

// step is a timeline step in one run.
type step struct {
	*scenarios.Step
	index int
	text  string
	// fired counts the answers and things that it changed, and ran the times that its trigger came.
	fired, ran int
	armed      bool
	// absent names the node or group that it looked for in vain.
	absent string
}

func (s *step) fire() { s.fired++ }

// fireIf counts an attempt that changed something.
func (s *step) fireIf(changed bool) {
	if changed {
		s.fired++
	}
}

// unfired says why the step tested nothing, or returns "" if it fired.
func (s *step) unfired() string {
	if s.fired > 0 {
		return ""
	}
	why := "it changed no answer and nothing in the world"
	if s.ran == 0 {
		why = "the autoscaler never made the " + cmp.Or(s.Before, s.After) + " request that it waits for"
	} else if s.absent != "" {
		why = "there was no " + s.absent + " at that time"
	}
	return fmt.Sprintf("the step `%s` tested nothing: %s. Mend it, or say `optional: true`", s.text, why)
}

func (e *engine) scheduleSteps() {
	e.timeline.due = map[time.Duration][]*step{}
	for i := range e.scenario.Timeline {
		s := &step{Step: &e.scenario.Timeline[i], index: i, text: scenariofile.Describe(e.scenario.Timeline[i])}
		e.timeline.steps = append(e.timeline.steps, s)
		e.schedule(s, s.At)
	}
}

func (e *engine) schedule(s *step, at time.Duration) {
	due := e.timeline.due
	if due[at] = append(due[at], s); len(due[at]) > 1 {
		return
	}
	e.world.After(at-e.Now(), func() {
		steps := due[at]
		delete(due, at)
		slices.SortFunc(steps, func(a, b *step) int { return a.index - b.index })
		for _, s := range steps {
			e.reach(s)
		}
	})
}

// reach runs a step whose time has come, or has it wait for its request.
func (e *engine) reach(s *step) {
	if r := s.Repeat; r != nil && r.Every > 0 {
		if next := e.Now() + r.Every; next < e.scenario.Duration && (r.Until == nil || next <= *r.Until) {
			e.schedule(s, next)
		}
	}
	op := cmp.Or(s.Before, s.After)
	switch {
	case op == "":
		e.runStep(s)
	case !s.armed:
		s.armed = true
		e.gateway.Arm(&wire.Trigger{Op: op, After: s.After != "", Nth: s.Nth, Fire: func() {
			s.armed = false
			e.runStep(s)
		}})
	}
}

func (e *engine) runStep(s *step) {
	s.ran++
	text := s.text
	if s.Before != "" {
		text += ", just before " + s.Before
	} else if s.After != "" {
		text += ", just after " + s.After
	}
	e.world.As(world.Cause{Actor: world.Scenario, Step: s.Step}, func() {
		e.world.Emit(world.Change{Kind: world.StepFired, Text: text})
		verbs[s.Verb()](e, s)
	})
}

// begin starts a step's fault, which ends after length unless that is 0.
func (e *engine) begin(s *step, f *world.Fault, length time.Duration) {
	f.Fired = s.fire
	e.trace.follow(s.text, f)
	e.world.Begin(f)
	if length > 0 {
		e.world.After(length, func() {
			if !f.Ended() {
				e.world.Emit(world.Change{Kind: world.StepFired, Text: "end of " + s.text})
				e.world.End(f)
			}
		})
	}
}

// aim points a fault at the named group, if there is a name. It reports false if that group is not there.
func (e *engine) aim(f *world.Fault, group string) bool {
	if group == "" {
		return true
	}
	f.Groups = []*world.Group{e.world.Group(group)}
	return f.Groups[0] != nil
}

// eachNode applies a verb to the servers that a step picks from those that are eligible.
func (e *engine) eachNode(s *step, pick scenarios.Nodes, eligible func(*world.Server) bool, apply func(*world.Server)) {
	picked := e.pick(s, pick, eligible)
	for i, server := range picked {
		visit := func() {
			if eligible(server) {
				apply(server)
			}
		}
		if i == 0 || pick.Over == 0 {
			visit()
		} else {
			e.world.After(pick.Over/time.Duration(len(picked)-1)*time.Duration(i), visit)
		}
	}
}

func (e *engine) pick(s *step, pick scenarios.Nodes, eligible func(*world.Server) bool) []*world.Server {
	if !slices.Contains([]string{"", scenarios.Oldest, scenarios.Newest, scenarios.Random}, pick.Node) {
		if server := e.world.Server(pick.Node); server != nil {
			return []*world.Server{server}
		}
		s.absent = "server " + pick.Node
		return nil
	}
	g := e.world.Group(pick.Group)
	if g == nil {
		s.absent = "group " + pick.Group
		return nil
	}
	servers := slices.DeleteFunc(g.Live(), func(server *world.Server) bool { return !eligible(server) })
	if pick.Node == "" {
		return servers
	}
	// The stream goes by the step's words, so that adding or removing another changes no pick.
	world.Arrange(e.world, servers, pick.Node, "pick/"+s.text)
	count := 1
	if pick.Count != nil {
		count = pick.Count.Of(len(servers))
	}
	return servers[:min(count, len(servers))]
}
