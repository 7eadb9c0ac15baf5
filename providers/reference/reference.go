// Package reference is simrun's own small autoscaler. It exists to test the tester: with no defect
// it holds every invariant under every fault, and with one it repeats a known mistake.
//
// It takes cluster-autoscaler's flags, but it is not cluster-autoscaler, and a finding on one says
// nothing about the other.
package reference

import (
	"context"
	"slices"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/program"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// New returns the reference autoscaler. A scenario's autoscaler.defects switches its defects on.
func New() sim.Autoscaler { return autoscaler.Planner(plan) }

// Defects lists the mistakes that it can be made to repeat.
func Defects() []scenarios.Defect { return slices.Clone(defect.All) }

func plan(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
	if err := autoscaler.Unsuited(sc.Autoscaler, scenarios.KindReference); err != nil {
		return nil, err
	}
	if !slices.Contains(program.Clouds, sc.Cloud) {
		return nil, &autoscaler.Skip{Reason: "the reference has no provider for " + sc.Cloud + "; give --binary"}
	}
	flags, err := caflags.Parse(sc)
	if err != nil {
		return nil, err
	}
	defects := sc.Autoscaler.Defects
	if err := defect.Set(defects).Check(); err != nil {
		return nil, err
	}
	identity := autoscaler.Identity{
		Kind:    scenarios.KindReference,
		Args:    append(flags.Args(), flags.GroupArgs()...),
		Defects: defects, IgnoredArgs: autoscaler.BinaryOnly(sc.Autoscaler),
	}
	for _, flag := range flags.Given {
		if !loop.Heeds(flag) {
			identity.IgnoredArgs = append(identity.IgnoredArgs, flag.String())
		}
	}
	return &autoscaler.Plan{
		Identity: identity, Policy: flags.Policy, Warnings: flags.Warnings,
		Main: func(ctx context.Context, env autoscaler.Env) error {
			config := loop.Config{
				Flags:     flags,
				Transport: env.Transport,
				Log:       env.Log,
				Calls:     env.Calls,
				CallsOnly: !sc.Autoscaler.Loop,
			}
			return program.Run(ctx, config, defects)
		},
	}, nil
}
