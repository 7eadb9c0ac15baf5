package adapter_test

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/adapter"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

const cluster = `
cloud: clusterapi
model: {clusterapi.version: v1beta1}
duration: 1h
groups: [{name: workers, size: 3, min: 1, max: 10, kind: MachineSet}]
`

func run(t *testing.T, source string, autoscaler sim.Autoscaler) sim.Result {
	t.Helper()
	return sim.Run(t.Context(), t, fixture.Scenario(t, source), autoscaler, sim.Options{})
}

func requirePassed(t *testing.T, r sim.Result) {
	t.Helper()
	require.Equal(t, sim.Passed, r.Status, "%s: %v", r.Reason, r.Violations)
}

// prepared builds the example's provider after a test's own preparation.
func prepared(prepare func(context.Context, adapter.Env) error) sim.Autoscaler {
	return adapter.New(scenarios.ClusterAPI, func(ctx context.Context, env adapter.Env) (*cloudProvider, error) {
		if err := prepare(ctx, env); err != nil {
			return nil, err
		}
		return newCloudProvider(ctx, env)
	})
}

// modernProvider and modernGroup are interfaces whose methods take a context.
type modernProvider interface {
	Refresh(context.Context) error
	NodeGroups(context.Context) []modernGroup
}

type modernGroup interface {
	Id() string
	MinSize(context.Context) int
	MaxSize(context.Context) int
	TargetSize(context.Context) (int, error)
	Nodes(context.Context) ([]instance, error)
	IncreaseSize(context.Context, int) error
	DecreaseTargetSize(context.Context, int) error
	DeleteNodes(context.Context, []*corev1.Node) error
	TemplateNodeInfo(context.Context) (*nodeInfo, error)
}

type nodeInfo struct{ node corev1.Node }

func (i *nodeInfo) Node() *corev1.Node { return &i.node }

type modern struct{ *cloudProvider }

func (m modern) Refresh(ctx context.Context) error {
	return errors.Join(ctx.Err(), m.cloudProvider.Refresh())
}

func (m modern) NodeGroups(context.Context) (groups []modernGroup) {
	for _, g := range m.groups {
		groups = append(groups, wrapped{g})
	}
	return groups
}

type wrapped struct{ g *nodeGroup }

func (w wrapped) Id() string                                            { return w.g.name + "-1a2b3c4d" }
func (w wrapped) MinSize(context.Context) int                           { return w.g.MinSize() }
func (w wrapped) MaxSize(context.Context) int                           { return w.g.MaxSize() }
func (w wrapped) TargetSize(context.Context) (int, error)               { return w.g.TargetSize() }
func (w wrapped) Nodes(context.Context) ([]instance, error)             { return w.g.Nodes() }
func (w wrapped) IncreaseSize(_ context.Context, n int) error           { return w.g.IncreaseSize(n) }
func (w wrapped) DecreaseTargetSize(_ context.Context, n int) error     { return w.g.DecreaseTargetSize(n) }
func (w wrapped) DeleteNodes(_ context.Context, n []*corev1.Node) error { return w.g.DeleteNodes(n) }

// TemplateNodeInfo promises twice the real size, so a test can tell when it was believed.
func (wrapped) TemplateNodeInfo(context.Context) (*nodeInfo, error) {
	return &nodeInfo{corev1.Node{Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
		"cpu": resource.MustParse("8"), "memory": resource.MustParse("16Gi"), "pods": resource.MustParse("110"),
	}}}}, nil
}

func bothMethodSets(unguarded bool) map[string]sim.Autoscaler {
	build := func(ctx context.Context, env adapter.Env) (*cloudProvider, error) {
		p, err := newCloudProvider(ctx, env)
		if err == nil {
			p.unguarded = unguarded
		}
		return p, err
	}
	return map[string]sim.Autoscaler{
		"without a context": adapter.New(scenarios.ClusterAPI, build),
		"with a context": adapter.New(
			scenarios.ClusterAPI,
			func(ctx context.Context, env adapter.Env) (modernProvider, error) {
				p, err := build(ctx, env)
				return modern{p}, err
			},
		),
	}
}

func TestCallStepsTellAGuardedProviderFromAnUnguardedOne(t *testing.T) {
	source, err := fs.ReadFile(scenarios.Corpus(), "clusterapi/clusterapi-delete-twice.yaml")
	require.NoError(t, err)
	for name, autoscaler := range bothMethodSets(false) {
		t.Run(name, func(t *testing.T) {
			requirePassed(t, run(t, string(source), autoscaler))
			r := run(t, string(source), bothMethodSets(true)[name])
			assert.Equal(t, sim.Failed, r.Status)
			assert.Contains(t, r.Reason, "intended-count")
			assert.Equal(t, "adapter", r.Autoscaler.Kind)
		})
	}
}

func TestSizesArriveWithClusterAutoscalersSigns(t *testing.T) {
	for name, autoscaler := range bothMethodSets(false) {
		t.Run(name, func(t *testing.T) {
			requirePassed(t, run(t, cluster+`
autoscaler: {loop: false}
timeline:
  - {at: 0s, stockout: {group: workers}}
  - {at: 1m, call: {increaseSize: 3, expect: ok}}
  - {at: 2m, call: {decreaseTargetSize: 1, expect: ok}}
assert:
  - eventually: groups.workers.target == 6
  - finally: groups.workers.target == 5
`, autoscaler))
		})
	}
}

func TestTheLoopGrowsAndShrinksThroughTheProvider(t *testing.T) {
	for name, autoscaler := range bothMethodSets(false) {
		t.Run(name, func(t *testing.T) {
			requirePassed(t, run(t, cluster+`
workloads: [{name: web, replicas: 3, cpu: 3}]
timeline:
  - {at: 1m, scaleWorkload: {name: web, replicas: 7}}
  - {at: 5m, restart: {}}
  - {at: 10m, scaleWorkload: {name: web, replicas: 2}}
assert:
  - {always: groups.workers.target == 7, from: 90s, until: 10m, name: real nodes count for more than the template}
  - finally: groups.workers.target == 2 && workloads.web.running == 2
`, autoscaler))
		})
	}
}

func TestAnEmptyGroupGrowsByItsTemplate(t *testing.T) {
	requirePassed(t, run(t, `
cloud: clusterapi
model: {clusterapi.version: v1beta1}
duration: 1m
groups: [{name: workers, size: 0, max: 10, kind: MachineSet}]
workloads: [{name: web, replicas: 6, cpu: 4}]
assert: [finally: groups.workers.target == 3]
`, bothMethodSets(false)["with a context"]))
}

func TestAFailedRefreshStopsTheCall(t *testing.T) {
	requirePassed(t, run(t, cluster+`
autoscaler: {loop: false}
timeline:
  - {at: 1m, call: {increaseSize: 1, expect: ok}}
  - {at: 2m, apiFault: {op: kube.machines.list, effect: error}}
  - {at: 3m, call: {increaseSize: 1, expect: error}}
assert: [finally: groups.workers.target == 4]
`, bothMethodSets(false)["without a context"]))
}

func TestStockClientsReachTheSimulationUntilTheyAreKilled(t *testing.T) {
	var lives []map[string]*http.Client
	var reached, dead int
	requirePassed(
		t,
		run(t, cluster+"timeline: [{at: 1m, restart: {}}]", prepared(func(_ context.Context, env adapter.Env) error {
			config, err := clientcmd.BuildConfigFromFlags("", env.Kubeconfig)
			if err != nil {
				return err
			}
			lives = append(lives, map[string]*http.Client{
				"the default client":      http.DefaultClient,
				"a clone of the default":  {Transport: http.DefaultTransport.(*http.Transport).Clone()},
				"apimachinery's defaults": {Transport: utilnet.SetOldTransportDefaults(&http.Transport{})},
				"the dialer":              {Transport: &http.Transport{DialContext: env.DialContext}},
			})
			for i, clients := range lives {
				for name, client := range clients {
					response, err := client.Get(config.Host + "/api/v1/nodes")
					if err == nil {
						response.Body.Close()
					}
					if i < len(lives)-1 {
						dead++
						assert.Error(t, err, name)
					} else if assert.NoError(t, err, name) {
						reached++
						assert.Equal(t, http.StatusOK, response.StatusCode, name)
					}
				}
			}
			return nil
		})),
	)
	assert.Equal(t, []int{8, 4}, []int{reached, dead})
}

func TestNoHostNameResolvesAndEveryGlobalComesBack(t *testing.T) {
	var asked atomic.Bool
	ours, theirs := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		asked.Store(true)
		return nil, errors.New("the test's own resolver")
	}}, net.DefaultResolver
	net.DefaultResolver = ours
	defer func() { net.DefaultResolver = theirs }()
	t.Setenv("KUBECONFIG", "the user's own")
	transport, client := http.DefaultTransport, http.DefaultClient

	// The second run would die of any channel that the first one's bubble had made.
	for range 2 {
		var kubeconfig string
		requirePassed(t, run(t, cluster, prepared(func(ctx context.Context, env adapter.Env) error {
			kubeconfig = os.Getenv("KUBECONFIG")
			assert.Equal(t, env.Kubeconfig, kubeconfig)
			_, err := net.DefaultResolver.LookupHost(ctx, "kubernetes.simrun.invalid")
			assert.ErrorContains(t, err, "give it adapter.Env's Transport")
			return nil
		})))
		assert.NoFileExists(t, kubeconfig)
	}
	assert.False(t, asked.Load())
	assert.Same(t, ours, net.DefaultResolver)
	assert.Same(t, transport, http.DefaultTransport)
	assert.Same(t, client, http.DefaultClient)
	assert.Equal(t, "the user's own", os.Getenv("KUBECONFIG"))
}

func TestAProvidersEndIsAViolationAndNotTheTests(t *testing.T) {
	for message, end := range map[string]func() error{
		"building the provider: no config": func() error { return errors.New("no config") },
		"panic: no config":                 func() error { panic("no config") },
		"no config in front":               func() error { klog.Fatal("no config in front"); return nil },
		"no config behind":                 func() error { go klog.Fatal("no config behind"); select {} },
	} {
		t.Run(message, func(t *testing.T) {
			r := run(t, cluster, prepared(func(context.Context, adapter.Env) error { return end() }))
			require.Equal(t, sim.Failed, r.Status, r.Reason)
			assert.Equal(t, "no-crash", r.Violations[0].Invariant)
			assert.Contains(t, r.Violations[0].Message, message)
			if message == "panic: no config" {
				assert.Contains(t, r.Violations[0].Stack, "adapter_test.go")
			}
		})
	}
}

func TestGoroutinesThatNeverStopAreSurvived(t *testing.T) {
	requirePassed(t, run(t, cluster, prepared(func(context.Context, adapter.Env) error {
		go func() {
			for {
				time.Sleep(time.Minute)
			}
		}()
		return nil
	})))
}

type renamed struct{ *cloudProvider }

func (renamed) NodeGroups() []*nodeGroup { return []*nodeGroup{{name: "pool7"}} }

func TestAGroupThatIsNoneOfTheScenariosFailsTheRun(t *testing.T) {
	r := run(t, cluster+"autoscaler: {loop: false}\ntimeline: [{at: 1m, call: {increaseSize: 1}}]",
		adapter.New(scenarios.ClusterAPI, func(ctx context.Context, env adapter.Env) (renamed, error) {
			p, err := newCloudProvider(ctx, env)
			return renamed{p}, err
		}))
	require.Equal(t, sim.Failed, r.Status)
	assert.Contains(t, r.Violations[0].Message, `"MachineSet/default/pool7" is none of the scenario's`)
}

type wideGroup struct{ *nodeGroup }

func (wideGroup) IncreaseSize(int64) error { return nil }

type wideProvider struct{ *cloudProvider }

func (wideProvider) NodeGroups() []wideGroup { return nil }

func unbuilt[Provider any](cloud string) sim.Autoscaler {
	return adapter.New(cloud, func(context.Context, adapter.Env) (Provider, error) { panic("it must not be built") })
}

func TestWhatCannotBeDrivenIsRefusedBeforeTheRun(t *testing.T) {
	for reason, autoscaler := range map[string]sim.Autoscaler{
		"interface {} has no method Refresh":          unbuilt[any](scenarios.ClusterAPI),
		"wideGroup.IncreaseSize: int64 should be int": unbuilt[wideProvider](scenarios.ClusterAPI),
		`the cloud is "oracle"`:                       unbuilt[*cloudProvider]("oracle"),
	} {
		r := run(t, cluster, autoscaler)
		assert.Equal(t, sim.Error, r.Status)
		assert.Contains(t, r.Reason, reason)
	}
	assert.Equal(t, sim.Skipped, run(t, cluster, unbuilt[*cloudProvider](scenarios.AWS)).Status)
	assert.Equal(
		t,
		sim.Skipped,
		run(
			t,
			cluster+"autoscaler: {defects: [clusterapi-delete-twice]}",
			unbuilt[*cloudProvider](scenarios.ClusterAPI),
		).Status,
	)
}

func TestMagnumsGroupsAreDiscoveredUnlessNamed(t *testing.T) {
	for args, want := range map[string][2][]string{"": {nil, {"magnum:role=worker"}}, "'--nodes=1:5:g'": {{"1:5:g"}, nil}} {
		var got [2][]string
		run(t, "{cloud: magnum, duration: 1m, groups: [{name: g, size: 1}], autoscaler: {args: ["+args+"]}}",
			adapter.New(scenarios.Magnum, func(_ context.Context, env adapter.Env) (*cloudProvider, error) {
				got = [2][]string{env.Nodes, env.AutoDiscovery}
				return nil, errors.New("seen enough")
			}))
		assert.Equal(t, want, got)
	}
}
