package binary

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/providers/binary/internal/supervisor"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/scenarios"
)

// Programs is a sim.Autoscaler that runs several binaries in one cluster.
type Programs struct{ planner }

// Together gives each of a scenario's programs the binary of its name, or else the one of its kind. If that leaves
// the autoscaler without one, and one binary over, that takes its place.
func Together(binaries ...*Binary) Programs {
	return Programs{func(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
		if reason := whyNotABinary(sc); reason != "" {
			return nil, &autoscaler.Skip{Reason: reason}
		}
		parts, err := cast(sc, binaries)
		if err != nil {
			return nil, err
		}
		return planTogether(sc, parts)
	}}
}

func planTogether(sc *scenarios.Scenario, parts []part) (*autoscaler.Plan, error) {
	listens := func(a scenarios.Autoscaler) bool { return len(a.Ports) > 0 }
	if caflags.ProviderOf(sc) == caflags.External && !slices.ContainsFunc(sc.Alongside, listens) {
		return nil, &autoscaler.Misconfigured{Problems: []catalog.Problem{
			{Path: "autoscaler.args", Message: caflags.External + " needs its server alongside, with ports"},
		}}
	}
	var launches []*launch
	for i, p := range parts {
		l, err := p.launch(sc, foreignTo(p, parts, sc))
		var misconfigured *autoscaler.Misconfigured
		if errors.As(err, &misconfigured) {
			pointAt(i, misconfigured.Problems)
		}
		if err != nil {
			return nil, err
		}
		pointAt(i, l.plan.Warnings)
		if len(parts) > 1 || p.Replicas > 1 {
			l.plan.Identity.Name = p.name()
		}
		launches = append(launches, l)
	}
	plan := &launches[0].plan
	for _, l := range launches[1:] {
		plan.Alongside, plan.Warnings = append(plan.Alongside, &l.plan), append(plan.Warnings, l.plan.Warnings...)
		plan.Definitions = slices.Concat(plan.Definitions, l.plan.Definitions)
		plan.Scenario = cmp.Or(plan.Scenario, l.plan.Scenario)
	}
	if plan.Scenario != nil {
		plan.Scenario.Autoscaler, plan.Scenario.Alongside = sc.Autoscaler, sc.Alongside
	}
	plan.Driver = func(ctx context.Context, engine driver.Engine, opts driver.Options) error {
		return supervisor.Run(ctx, engine, specsOf(parts, launches, opts)...)
	}
	return plan, nil
}

// launch starts a part as if it were the scenario's one program. Foreign, unless it is nil, picks the groups that
// are another's.
func (p part) launch(sc *scenarios.Scenario, foreign func(scenarios.Group) bool) (*launch, error) {
	if p.binary == nil {
		identity := autoscaler.Identity{Kind: scenarios.KindNone}
		return &launch{plan: autoscaler.Plan{Identity: identity, Policy: autoscaler.ManagesNothing}}, nil
	}
	alone := new(*sc)
	alone.Autoscaler, alone.Alongside = p.Autoscaler, nil
	if foreign != nil {
		disown(alone, foreign)
	}
	if foreign != nil && p.kind == scenarios.KindKarpenter && !karpenter.HasPools(sc) {
		return nil, &autoscaler.Misconfigured{Problems: []catalog.Problem{{
			Path: "autoscaler", Message: "beside another autoscaler Karpenter tends only NodePools; add one to objects",
		}}}
	}
	l, err := p.binary.prepare(p.kind, alone)
	switch {
	case err != nil:
		return nil, err
	case !p.scales:
		// Its arguments are its own, even if they read as cluster-autoscaler's.
		l.plan.Policy = autoscaler.ManagesNothing
		l.plan.Warnings = slices.DeleteFunc(l.plan.Warnings, func(p catalog.Problem) bool {
			return !strings.HasPrefix(p.Path, "autoscaler.env.")
		})
	case foreign != nil:
		own := l.plan
		// The world keeps the groups as they are written.
		l.plan.Scenario, l.plan.Policy = nil, func(g scenarios.Group) autoscaler.Policy {
			policy := own.Treats(g)
			policy.Unmanaged = policy.Unmanaged || foreign(g)
			return policy
		}
	}
	return l, nil
}

// foreignTo divides the groups where Karpenter runs beside another autoscaler: it has the NodePools and no more.
func foreignTo(p part, parts []part, sc *scenarios.Scenario) func(scenarios.Group) bool {
	isKarpenter := func(p part) bool { return p.kind == scenarios.KindKarpenter }
	if !slices.ContainsFunc(parts, func(other part) bool { return other.scales && isKarpenter(other) != isKarpenter(p) }) {
		return nil
	}
	return func(g scenarios.Group) bool {
		return karpenter.Named(sc, karpenter.PoolKind, g.Name) != isKarpenter(p)
	}
}

// disown has a copy of a scenario say that some groups are not managed.
func disown(sc *scenarios.Scenario, foreign func(scenarios.Group) bool) {
	groups := sc.AllGroups()
	sc.Timeline = slices.Clone(sc.Timeline)
	for i, step := range sc.Timeline {
		if step.CreateGroup != nil {
			created := *step.CreateGroup
			created.Managed = created.Managed && !foreign(created)
			groups, sc.Timeline[i].CreateGroup = groups[:len(groups)-1], &created
		}
	}
	for i, g := range groups {
		groups[i].Managed = g.Managed && !foreign(g)
	}
	sc.Groups = groups
}

// pointAt moves the problems of a program's settings to where those stand.
func pointAt(program int, problems []catalog.Problem) {
	for i, p := range problems {
		if rest, ofSettings := strings.CutPrefix(p.Path, "autoscaler"); ofSettings {
			problems[i].Path = manifest.ProgramPath(program) + rest
		}
	}
}

// specsOf returns one for each copy of each program. Only the autoscaler's lines are followed.
func specsOf(parts []part, launches []*launch, opts driver.Options) (specs []supervisor.Spec) {
	client := 0
	for i, p := range parts {
		for replica := range max(p.Replicas, 1) {
			spec := launches[i].spec
			spec.Client, spec.Hostname, spec.Patience = client, catalog.ReplicaName(p.name(), replica), opts.Patience
			client++
			if p.binary == nil {
				continue
			}
			if (opts.Callers || opts.Lines != nil) && p.binary.traceable() == nil {
				spec.Options = opts
				spec.Map, _ = p.binary.codeMap()
			}
			specs = append(specs, spec)
			opts.Lines = nil
		}
		opts.Lines = nil
	}
	return specs
}
