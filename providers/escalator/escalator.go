// Package escalator runs upstream Escalator's controller and AWS provider, unmodified, in-process.
package escalator

import (
	"context"
	"time"

	"github.com/atlassian/escalator/pkg/controller"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/escalatorconf"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// New returns Escalator.
func New() sim.Autoscaler { return autoscaler.Planner(plan) }

func plan(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
	config, err := escalatorconf.Resolve(sc, escalatorconf.Version)
	if err != nil {
		return nil, err
	}
	return &autoscaler.Plan{
		Identity: autoscaler.Identity{
			Kind:        scenarios.KindEscalator,
			Version:     escalatorconf.Version,
			Args:        sc.Autoscaler.Args,
			IgnoredArgs: append(autoscaler.BinaryOnly(sc.Autoscaler), config.Flags.Unused...),
		},
		Policy:   config.Policy,
		Warnings: config.Warnings,
		Isolate:  isolate,
		Main:     func(ctx context.Context, env autoscaler.Env) error { return run(ctx, env, sc, config) },
	}, nil
}

// run does what Escalator's main function does, less metrics, signals and leader election.
func run(ctx context.Context, env autoscaler.Env, sc *scenarios.Scenario, config *escalatorconf.Config) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatal:
			err = cause
		default:
			panic(cause)
		}
	}()
	captureLog(env.Log, config.Flags.LogLevel)
	client, err := kubernetes.NewForConfig(
		&rest.Config{Host: "https://" + wellknown.KubernetesHost, Transport: env.Transport},
	)
	if err != nil {
		return err
	}
	cloud := newCloud(ctx, env.Transport, config)
	c, err := controller.NewController(controller.Opts{
		K8SClient: client, NodeGroups: config.NodeGroups(), CloudProviderBuilder: cloud,
		ScanInterval: config.Flags.ScanInterval, DryMode: config.Flags.DryMode,
	}, ctx.Done())
	if err != nil {
		return err
	}
	orderLists(c.Client.Listers, sc.Seed)

	// This is the controller's RunForever, with room for call steps between its scans.
	var scans <-chan time.Time
	if sc.Autoscaler.Loop {
		if err := c.RunOnce(); err != nil {
			return err
		}
		ticker := time.NewTicker(config.Flags.ScanInterval)
		defer ticker.Stop()
		scans = ticker.C
	}
	for ctx.Err() == nil {
		// A select would pick at random when a scan and a call are both due.
		if len(env.Calls) > 0 {
			cloud.serve(<-env.Calls)
			continue
		}
		select {
		case <-ctx.Done():
		case call := <-env.Calls:
			cloud.serve(call)
		case <-scans:
			if err := c.RunOnce(); err != nil {
				return err
			}
		}
	}
	return nil
}
