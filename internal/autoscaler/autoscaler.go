// Package autoscaler is all that the engine and an autoscaler know of each other.
package autoscaler

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/scenarios"
)

// Autoscaler is the code under test. Its method is unexported so that sim.Autoscaler, which embeds
// it, promises other modules nothing.
type Autoscaler interface {
	plan(*scenarios.Scenario) (*Plan, error)
}

// Planner is an Autoscaler. It says how it would run a scenario, and has no side effects. It returns
// a *Skip if the scenario is not for it, and a *Misconfigured if the scenario's settings are wrong.
type Planner func(*scenarios.Scenario) (*Plan, error)

func (p Planner) plan(sc *scenarios.Scenario) (*Plan, error) { return p(sc) }

// PlanFor asks an autoscaler how it would run a scenario.
func PlanFor(a Autoscaler, sc *scenarios.Scenario) (*Plan, error) {
	plan, err := a.plan(sc)
	if err != nil {
		return nil, err
	}
	tendsPools := func(p *Plan) bool {
		kind := p.Identity.Kind
		return kind == scenarios.KindKarpenter || p == plan && (kind == scenarios.KindCommand || kind == scenarios.KindNone)
	}
	switch {
	case len(plan.Alongside) != len(sc.Alongside):
		return nil, &Skip{Reason: "it has programs alongside, so each of them and the autoscaler needs --binary or --image"}
	case sc.Autoscaler.Replicas > 0 && plan.Driver == nil && plan.Identity.Kind != scenarios.KindNone:
		return nil, &Skip{Reason: "replicas need --binary or --image"}
	case karpenter.HasPools(sc) && !slices.ContainsFunc(plan.Programs(), tendsPools):
		return nil, &Skip{Reason: "its NodePools are Karpenter's"}
	}
	return plan, nil
}

// Identity says which autoscaler a plan is for.
type Identity struct {
	Name                       string
	Kind, Version              string
	Args, IgnoredArgs, Defects []string
}

// Plan is an autoscaler configured for one scenario.
type Plan struct {
	Identity Identity
	// Policy describes how it treats a group, including those that the timeline creates. Nil
	// manages the groups that the scenario says are managed, within the cloud's bounds.
	Policy func(scenarios.Group) Policy
	// Warnings are about settings that are valid but unlikely to be meant.
	Warnings []catalog.Problem

	// Scenario, if set, is run in place of the one that was planned for. Definitions are those of the custom
	// resources that the autoscaler brings.
	Scenario    *scenarios.Scenario
	Definitions []*crd.Definition

	// Isolate, if set, takes over the process-wide state that Main depends on, for one run.
	Isolate func(seed int64) (restore func())
	// Main runs the autoscaler in-process, from empty memory, until ctx ends. It is called again for
	// each restart. A return before then is an exit, and a panic is a crash.
	Main func(ctx context.Context, env Env) error
	// Driver is set in place of Main by autoscalers that run as another process.
	Driver driver.Driver

	// The next three come with Driver. Program says which code is its own, and Code lists that.
	// Traceable returns why the Driver can tell neither callers nor lines.
	Program   source.Program
	Code      func() (source.Code, error)
	Traceable func() error

	Study Study

	// Alongside has a plan for each of the scenario's other programs. This one's Driver runs them all.
	Alongside []*Plan
}

// Study is what a search asks of a run, beyond its result.
type Study struct {
	// Brief ends the run once nothing more can happen in it.
	Brief bool
	// Suspect says that the run is likely to fail, so that noting callers at once is cheaper than a replay.
	Suspect bool
	// Lines, if set, is told which lines of a binary's own code run.
	Lines *source.Tally
}

// Studied returns an autoscaler whose runs are studied.
func Studied(a Autoscaler, study Study) Planner {
	return func(sc *scenarios.Scenario) (*Plan, error) {
		plan, err := PlanFor(a, sc)
		if err == nil {
			plan.Study = study
		}
		return plan, err
	}
}

// RefusedFlags is in the error of a binary that would not start with the flags that it was given.
const RefusedFlags = "ended before its first request, so check autoscaler.args against this version"

// Skip is the error of a scenario that an autoscaler cannot run.
type Skip struct{ Reason string }

func (s *Skip) Error() string { return s.Reason }

// Unsuited returns a *Skip if the settings can only be for another kind of autoscaler.
func Unsuited(written scenarios.Autoscaler, kind string) error {
	switch {
	case written.Config != nil && kind != scenarios.KindEscalator:
		return &Skip{Reason: "its config is Escalator's"}
	case len(written.Defects) > 0 && kind != scenarios.KindReference:
		return &Skip{Reason: "its defects are the in-process reference's"}
	case len(written.Args) > 0 && written.Kind == scenarios.KindEscalator && kind != scenarios.KindEscalator:
		return &Skip{Reason: "its args are Escalator's"}
	case len(written.Args) > 0 && written.Kind == scenarios.KindKarpenter && kind != scenarios.KindKarpenter:
		return &Skip{Reason: "its args are Karpenter's"}
	}
	return nil
}

// Misconfigured is the error of a scenario whose settings the autoscaler would refuse.
type Misconfigured struct{ Problems []catalog.Problem }

func (m *Misconfigured) Error() string {
	text := ""
	for i, p := range m.Problems {
		if i > 0 {
			text += "; "
		}
		text += p.Path + ": " + p.Message
	}
	return text
}

// Env connects one life of an in-process autoscaler to the simulation. Once that life is over,
// every request fails.
type Env struct {
	// Transport reaches every fake, by http or https.
	Transport http.RoundTripper
	// DialContext reaches them by plain http, for code that builds its own transport.
	DialContext func(ctx context.Context, network, address string) (net.Conn, error)
	// Log takes the autoscaler's own log. It is io.Discard if nobody will read it.
	Log io.Writer
	// Calls delivers the scenario's call steps. Take them between scans, never during one.
	Calls <-chan Call
}

// Call is a call step: exactly one of DeleteNodes, IncreaseSize and DecreaseTargetSize.
type Call struct {
	Group string
	// DeleteNodes holds each Node as it was last seen, or a stand-in with only a name and a
	// provider id for a server that never had one.
	DeleteNodes []*corev1.Node
	// IncreaseSize and DecreaseTargetSize are positive.
	IncreaseSize       int
	DecreaseTargetSize int
	// Do must be called once, with a function that refreshes the provider and makes the call.
	Do func(func() error)
}

// BinaryOnly names the settings that an autoscaler which runs in-process must ignore.
func BinaryOnly(written scenarios.Autoscaler) (ignored []string) {
	for _, name := range slices.Sorted(maps.Keys(written.Env)) {
		ignored = append(ignored, "$"+name)
	}
	return append(ignored, slices.Sorted(maps.Keys(written.Files))...)
}
