// Package adapter runs your own cluster-autoscaler CloudProvider value in-process, against the
// simulated clouds. Call steps reach it directly, and the reference's loop makes the decisions
// that cluster-autoscaler's would.
//
// It imports nothing of cluster-autoscaler, so it fits any release. It needs these methods, each
// with or without a leading context.Context:
//
//	the provider:  Refresh, NodeGroups, and if it has it, Cleanup
//	a node group:  Id, MinSize, MaxSize, TargetSize, Nodes, IncreaseSize, DeleteNodes,
//	               DecreaseTargetSize, and if it has it, TemplateNodeInfo
package adapter

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/access"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// Env is what a provider is built on. Its connections fail once the autoscaler has been killed.
//
// While a scenario runs, http.DefaultTransport and http.DefaultClient lead to the simulation too,
// the SDKs' usual environment variables hold its credentials, and no host name resolves.
type Env struct {
	// ClusterName, Kubeconfig, CloudConfig, Nodes and AutoDiscovery are the values of cluster-autoscaler's
	// --cluster-name, --kubeconfig, --cloud-config, --nodes and --node-group-auto-discovery.
	// CloudConfig is empty on a cloud that needs none. If the scenario gives neither group flag, Nodes
	// names its groups on most clouds, and AutoDiscovery finds them on Magnum.
	ClusterName, Kubeconfig, CloudConfig string
	Nodes, AutoDiscovery                 []string
	// Args holds the scenario's autoscaler.args, each as --flag=value or --flag.
	Args []string

	// RESTConfig reaches the Kubernetes API.
	RESTConfig *rest.Config
	// Transport reaches every simulated service, by http or https.
	Transport http.RoundTripper
	// DialContext reaches them without TLS, for a client that builds its own transport.
	DialContext func(ctx context.Context, network, address string) (net.Conn, error)
	// Log goes to the run's trace, as klog does.
	Log io.Writer
}

// New returns an autoscaler that drives a provider for the cloud, such as scenarios.Magnum, and
// skips the scenarios of other clouds.
//
// Build is called at the start and after each restart, and ctx ends when that life does. If build
// returns an error, or the provider calls klog.Fatal, the autoscaler exits. A panic is a crash.
func New[Provider any](cloud string, build func(ctx context.Context, env Env) (Provider, error)) sim.Autoscaler {
	a := &adapted{
		cloud: cloud, misfit: checkProvider(reflect.TypeFor[Provider]()),
		build: func(ctx context.Context, env Env) (reflect.Value, error) {
			provider, err := build(ctx, env)
			return reflect.ValueOf(&provider).Elem(), err
		},
	}
	return autoscaler.Planner(a.plan)
}

type adapted struct {
	cloud  string
	misfit error
	build  func(context.Context, Env) (reflect.Value, error)
}

func (a *adapted) plan(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
	if !slices.Contains(registry.Catalog().CloudNames(), a.cloud) {
		return nil, fmt.Errorf(
			"adapter: the cloud is %q, and must be one of %s",
			a.cloud,
			strings.Join(registry.Catalog().CloudNames(), ", "),
		)
	}
	if a.misfit != nil {
		return nil, fmt.Errorf("adapter: %w", a.misfit)
	}
	switch {
	case sc.Cloud != a.cloud:
		return nil, &autoscaler.Skip{Reason: "it is for " + sc.Cloud + ", and the provider for " + a.cloud}
	case sc.Autoscaler.Kind == scenarios.KindNone:
		return nil, &autoscaler.Skip{Reason: "it runs without an autoscaler"}
	}
	if err := autoscaler.Unsuited(sc.Autoscaler, scenarios.KindAdapter); err != nil {
		return nil, err
	}
	flags, err := caflags.ParseForUpstream(sc)
	if err != nil {
		return nil, err
	}
	setup, err := access.Configure(sc)
	if err != nil {
		return nil, err
	}
	r := &run{adapted: a, scenario: sc, flags: flags, setup: setup}
	return &autoscaler.Plan{
		Identity: autoscaler.Identity{Kind: scenarios.KindAdapter, Args: append(flags.Args(), flags.GroupArgs()...)},
		Policy:   flags.Policy, Warnings: flags.Warnings, Isolate: r.isolate, Main: r.main,
	}, nil
}

// run is the autoscaler in one scenario.
type run struct {
	*adapted
	scenario *scenarios.Scenario
	flags    *caflags.Flags
	setup    catalog.Setup
	globals
}

// main is one life. The provider has a goroutine of its own, since a killed one may never return:
// upstream's wait for informers on a channel that nobody closes.
func (r *run) main(ctx context.Context, env autoscaler.Env) error {
	if r.filesErr != nil {
		return r.filesErr
	}
	ctx, exit := context.WithCancelCause(ctx)
	defer exit(nil)
	r.connect(env, exit)
	crashed := make(chan driver.Exit, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				crashed <- driver.Exit{Crash: true, Message: fmt.Sprint("panic: ", cause), Stack: string(debug.Stack())}
			}
		}()
		exit(r.drive(ctx, env, exit))
	}()
	select {
	case crash := <-crashed:
		panic(crash)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *run) drive(ctx context.Context, env autoscaler.Env, exit func(error)) error {
	value, err := r.build(ctx, r.env(env))
	if err != nil {
		return fmt.Errorf("building the provider: %w", err)
	}
	p := &provider{object: object{ctx, value}, specs: r.scenario.AllGroups(), exit: exit}
	err = loop.Run(ctx, loop.Config{
		Flags:     r.flags,
		Provider:  p,
		Transport: env.Transport,
		Log:       env.Log,
		Calls:     env.Calls,
		CallsOnly: !r.scenario.Autoscaler.Loop,
	})
	if p.has("Cleanup") {
		p.call("Cleanup")
	}
	return err
}

func (r *run) env(life autoscaler.Env) Env {
	env := Env{
		ClusterName: wellknown.Cluster, Kubeconfig: r.kubeconfig, CloudConfig: r.cloudConfig, Args: r.flags.Args(),
		RESTConfig: &rest.Config{Host: "http://" + wellknown.KubernetesHost, Transport: life.Transport},
		Transport:  life.Transport, DialContext: life.DialContext, Log: life.Log,
	}
	for _, spec := range r.flags.Nodes {
		env.Nodes = append(env.Nodes, spec.String())
	}
	for _, flag := range r.flags.Given {
		if flag.Name == "node-group-auto-discovery" {
			env.AutoDiscovery = append(env.AutoDiscovery, flag.Value)
		}
	}
	return env
}
