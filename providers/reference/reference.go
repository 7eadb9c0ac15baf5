// Package reference is simrun's own small autoscaler. It exists to test the tester: with no defect
// it holds every invariant under every fault, and with one it repeats a known mistake.
//
// It takes cluster-autoscaler's flags, but it is not cluster-autoscaler, and a finding on one says
// nothing about the other.
package reference

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/aws"
	"github.com/simrun/simrun/providers/reference/internal/clusterapi"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/gce"
	"github.com/simrun/simrun/providers/reference/internal/magnum"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// New returns the reference autoscaler. A scenario's autoscaler.defects switches its defects on.
func New() sim.Autoscaler { return autoscaler{} }

// Defects lists the mistakes that it can be made to repeat.
func Defects() []scenarios.Defect { return slices.Clone(defect.All) }

// Run runs it without a scenario, until ctx ends. Args are cluster-autoscaler's flags, and must
// have --cloud-provider. Every request goes through transport, to the addresses of simrun's fakes.
func Run(ctx context.Context, args, defects []string, transport http.RoundTripper, log io.Writer) error {
	flags, err := caflags.ParseArgs("", args)
	if err != nil {
		return err
	}
	if err := checkDefects(defects); err != nil {
		return err
	}
	return run(ctx, loop.Config{Flags: flags, Transport: transport, Log: cmp.Or(log, io.Discard)}, defects)
}

type autoscaler struct{}

func (autoscaler) Plan(sc *scenarios.Scenario) (*sim.Plan, error) {
	if sc.Autoscaler.Config != nil {
		return nil, &sim.Skip{Reason: "autoscaler.config is Escalator's, which the reference cannot read"}
	}
	flags, err := caflags.Parse(sc)
	if err != nil {
		return nil, err
	}
	defects := sc.Autoscaler.Defects
	if err := checkDefects(defects); err != nil {
		return nil, err
	}
	identity := sim.Identity{Kind: scenarios.KindReference, Args: append(flags.Args(), flags.GroupArgs()...), Defects: defects}
	for _, flag := range flags.Given {
		if !loop.Heeds(flag) {
			identity.IgnoredArgs = append(identity.IgnoredArgs, flag.String())
		}
	}
	return &sim.Plan{
		Identity: identity, Policy: flags.Policy, Warnings: flags.Warnings,
		Main: func(ctx context.Context, env sim.Env) error {
			config := loop.Config{Flags: flags, Transport: env.Transport, Log: env.Log, Calls: env.Calls, CallsOnly: !sc.Autoscaler.Loop}
			return run(ctx, config, defects)
		},
	}, nil
}

func checkDefects(names []string) error {
	for i, name := range names {
		if !slices.ContainsFunc(defect.All, func(d scenarios.Defect) bool { return d.Name == name }) {
			return &sim.Misconfigured{Problems: []scenarios.Problem{{
				Path:    fmt.Sprintf("autoscaler.defects[%d]", i),
				Message: fmt.Sprintf("the reference has no defect %q: see simrun list defects", name),
			}}}
		}
	}
	return nil
}

func run(ctx context.Context, config loop.Config, defects defect.Set) (err error) {
	client := &http.Client{Transport: config.Transport, Timeout: loop.RequestTimeout}
	switch flags := config.Flags; flags.Cloud {
	case scenarios.AWS:
		config.Provider = aws.New(flags, client, defects)
	case scenarios.ClusterAPI:
		config.Provider, err = clusterapi.New(flags, loop.RESTConfig(config.Transport), defects)
	case scenarios.GCE:
		config.Provider, err = gce.New(ctx, flags, client, defects)
	case scenarios.Magnum:
		config.Provider = magnum.New(flags, client, defects)
	default:
		err = fmt.Errorf("--cloud-provider is %q, and must be aws, clusterapi, gce or magnum", flags.Cloud)
	}
	if err != nil {
		return err
	}
	config.Mistakes = loop.Mistakes{
		KeepsMarks: defects.Has(defect.KeepsMarks), NoSecondLook: defects.Has(defect.NoSecondLook),
		StopsAtError: defects.Has(defect.StopsAtError), StopsAtStranger: defects.Has(defect.StopsAtStranger),
	}
	return loop.Run(ctx, config)
}
