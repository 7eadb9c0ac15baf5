// Package binary runs an unmodified Go program as the autoscaler under test: a release of
// cluster-autoscaler, Escalator or Karpenter, or any other. It runs on the virtual clock, sees none of
// the caller's environment, and can connect only to the simulation. It needs Linux on amd64 or arm64,
// and no root.
package binary

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/providers/binary/internal/codemap"
	"github.com/simrun/simrun/providers/binary/internal/supervisor"
	"github.com/simrun/simrun/scenarios"
)

// Options adjust Open.
type Options struct {
	// Version is the program's version. If it is empty, the build information is asked, and then
	// the program's log.
	Version string
	// Name is that of the scenario's program that it is to be, or "autoscaler". If it is empty, it goes by its kind.
	Name string
}

// Binary is a program on disk. It is a sim.Autoscaler, and may run many scenarios at once.
type Binary struct {
	planner
	path, name string
	build
	// codeMap is read when it is first needed.
	codeMap func() (*codemap.Map, error)
}

// planner is embedded under a name that is not exported.
type planner = autoscaler.Planner

// Open finds out what the program is, without running it. It refuses what cannot run here.
func Open(path string, opts Options) (*Binary, error) {
	if err := supervisor.Supported(); err != nil {
		return nil, err
	}
	b, err := inspect(path)
	if err != nil {
		return nil, err
	}
	if opts.Version != "" {
		b.version = prose.Release(opts.Version)
		if b.version == "" {
			return nil, fmt.Errorf("%q is not a version such as 1.36.1", opts.Version)
		}
	}
	b.name, b.planner = opts.Name, Together(b).planner
	b.codeMap = sync.OnceValues(func() (*codemap.Map, error) { return codemap.Open(b.path, b.program) })
	return b, nil
}

// Kind is scenarios.KindClusterAutoscaler, scenarios.KindEscalator, scenarios.KindKarpenter,
// scenarios.KindDescheduler or scenarios.KindCommand.
func (b *Binary) Kind() string { return b.kind }

// Version is empty if only running the program can tell.
func (b *Binary) Version() string { return b.version }

// launch is how one kind of program is started for one scenario.
type launch struct {
	plan autoscaler.Plan
	spec supervisor.Spec
}

// prepare starts the binary as some kind, with the settings of the scenario's autoscaler.
func (b *Binary) prepare(kind string, sc *scenarios.Scenario) (*launch, error) {
	if err := autoscaler.Unsuited(sc.Autoscaler, kind); err != nil {
		return nil, err
	}
	profile := b.command
	switch kind {
	case scenarios.KindClusterAutoscaler:
		profile = b.clusterAutoscaler
	case scenarios.KindEscalator:
		profile = b.escalator
	case scenarios.KindKarpenter:
		profile = b.karpenter
	case scenarios.KindDescheduler:
		profile = b.descheduler
	}
	l, err := profile(sc)
	if err != nil {
		return nil, err
	}
	l.addEnv(cmp.Or(l.plan.Scenario, sc))
	if err := l.addFiles(sc.Autoscaler.Files); err != nil {
		return nil, err
	}
	if probe := sc.Autoscaler.LivenessProbe; probe != nil {
		l.spec.ProbePort, l.spec.ProbePath = uint16(probe.HTTPGet.Port), probe.HTTPGet.Path
	}
	for _, port := range sc.Autoscaler.Ports {
		l.spec.Ports = append(l.spec.Ports, uint16(port))
	}
	l.plan.Identity.Kind, l.plan.Identity.Version, l.plan.Identity.Args = kind, b.version, l.spec.Args
	l.spec.Path, l.spec.GoVersion, l.spec.Seed = b.path, b.goVersion, sc.Seed
	// The file's own name would make a replay depend on where it is kept.
	l.spec.Args = append([]string{kind}, l.spec.Args...)
	l.plan.Program, l.plan.Code, l.plan.Traceable = b.program, b.code, b.traceable
	return l, nil
}

func (b *Binary) traceable() error {
	_, err := b.codeMap()
	return err
}

func (b *Binary) code() (source.Code, error) {
	m, err := b.codeMap()
	if err != nil {
		return nil, err
	}
	return m.Code(), nil
}

func whyNotABinary(sc *scenarios.Scenario) string {
	switch {
	case sc.Autoscaler.Kind == scenarios.KindNone && len(sc.Alongside) == 0:
		return "it runs without an autoscaler"
	case slices.ContainsFunc(sc.Timeline, func(s scenarios.Step) bool { return s.Call != nil }):
		return "a call step needs an autoscaler that runs in-process"
	case !sc.Autoscaler.Loop:
		return "loop: false needs an autoscaler that runs in-process"
	}
	return ""
}

// refusal explains a program that would not start with the flags that it was given.
func refusal(name string) func(driver.Exit) error {
	return func(exit driver.Exit) error {
		return fmt.Errorf("%s %s: %s", name, autoscaler.RefusedFlags, exit.Message)
	}
}
