package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

type timeline struct {
	// due holds the steps of each coming instant, so that repeats keep to file order too.
	due map[time.Duration][]*step
}

// step is a timeline step in one run.
type step struct {
	*scenarios.Step
	record *world.Step
	index  int
	armed  bool
}

func (s *step) fire() { s.record.Fired++ }

// fireIf counts an attempt that changed something.
func (s *step) fireIf(changed bool) {
	if changed {
		s.record.Fired++
	}
}

// Schedule adds a step to the timeline. Its time must not have passed.
func (e *Engine) Schedule(written *scenarios.Step) {
	record := &world.Step{Step: written, Text: scenariofile.Describe(*written)}
	s := &step{Step: written, record: record, index: len(e.World.Steps)}
	e.World.Steps = append(e.World.Steps, record)
	e.schedule(s, s.At)
}

func (e *Engine) schedule(s *step, at time.Duration) {
	due := e.timeline.due
	due[at] = append(due[at], s)
	if len(due[at]) > 1 {
		return
	}
	e.World.After(at-e.Now(), func() {
		steps := due[at]
		delete(due, at)
		slices.SortFunc(steps, func(a, b *step) int { return a.index - b.index })
		for _, s := range steps {
			e.reach(s)
		}
	})
}

// reach runs a step whose time has come, or has it wait for its request.
func (e *Engine) reach(s *step) {
	if r := s.Repeat; r != nil && r.Every > 0 {
		if next := e.Now() + r.Every; next < e.end && (r.Until == nil || next <= *r.Until) {
			e.schedule(s, next)
		}
	}
	op := cmp.Or(s.Before, s.After)
	switch {
	case op == "":
		e.runStep(s)
	case !s.armed:
		s.armed = true
		e.Gateway.Arm(&gateway.Trigger{Op: op, After: s.After != "", Nth: s.Nth, Fire: func() {
			s.armed = false
			e.runStep(s)
		}})
	}
}

func (e *Engine) runStep(s *step) {
	s.record.Ran++
	text := s.record.Text
	if s.Before != "" {
		text += ", just before " + s.Before
	} else if s.After != "" {
		text += ", just after " + s.After
	}
	e.World.As(world.Cause{Actor: world.Scenario, Step: s.Step}, func() {
		e.World.Emit(world.Change{Kind: world.StepFired, Text: text})
		verbs[s.Verb()](e, s)
	})
}

// begin starts a step's fault, which ends after length unless that is 0.
func (e *Engine) begin(s *step, f *world.Fault, length time.Duration) {
	f.Fired = s.fire
	e.witness.Fault(s.record.Text, f)
	e.World.Begin(f)
	if length > 0 {
		e.World.After(length, func() {
			if !f.Ended() {
				e.World.Emit(world.Change{Kind: world.StepFired, Text: "end of " + s.record.Text})
				e.World.End(f)
			}
		})
	}
}

// aim points a fault at the named group, if there is a name. It reports false if that group is not there.
func (e *Engine) aim(f *world.Fault, group string) bool {
	if group == "" {
		return true
	}
	f.Groups = []*world.Group{e.World.Group(group)}
	return f.Groups[0] != nil
}

// eachNode applies a verb to the servers that a step picks from those that are eligible.
func (e *Engine) eachNode(s *step, pick scenarios.Nodes, eligible func(*world.Server) bool, apply func(*world.Server)) {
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
			e.World.After(pick.Over/time.Duration(len(picked)-1)*time.Duration(i), visit)
		}
	}
}

func (e *Engine) pick(s *step, pick scenarios.Nodes, eligible func(*world.Server) bool) []*world.Server {
	if !slices.Contains([]string{"", scenarios.Oldest, scenarios.Newest, scenarios.Random}, pick.Node) {
		if server := e.World.Server(pick.Node); server != nil {
			return []*world.Server{server}
		}
		s.record.Absent = "server " + pick.Node
		return nil
	}
	g := e.World.Group(pick.Group)
	if g == nil {
		s.record.Absent = "group " + pick.Group
		return nil
	}
	servers := slices.DeleteFunc(g.Live(), func(server *world.Server) bool { return !eligible(server) })
	if pick.Node == "" {
		return servers
	}
	if pick.Hosting != "" {
		servers = slices.DeleteFunc(servers, func(server *world.Server) bool {
			return server.Node == nil ||
				!slices.ContainsFunc(server.Node.Pods, func(p *world.Pod) bool { return p.Workload.Name == pick.Hosting })
		})
	}
	// The stream goes by the step's words, so that adding or removing another changes no pick.
	world.Arrange(e.World, servers, pick.Node, "pick/"+s.record.Text)
	count := 1
	if pick.Count != nil {
		count = pick.Count.Of(len(servers))
	}
	return servers[:min(count, len(servers))]
}
