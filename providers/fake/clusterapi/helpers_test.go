package clusterapi_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/scale"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/clusterapi"
	"github.com/simrun/simrun/scenarios"
)

const markAnnotation = "cluster.x-k8s.io/delete-machine"

var resourceOf = map[string]string{
	scenarios.MachineDeployment: "machinedeployments", scenarios.MachineSet: "machinesets",
	scenarios.MachinePool: "machinepools", scenarios.MachinePoolWithoutMachines: "machinepools",
}

// cluster is the fake with the clients that cluster-autoscaler builds, and one group, workers.
type cluster struct {
	*faketest.Bench
	*faketest.History
	t       *testing.T
	group   *world.Group
	version schema.GroupVersion
	client  *kubernetes.Clientset
	dynamic dynamic.Interface
	scales  scale.ScaleInterface
}

type option func(*scenarios.Scenario)

// before111 is Cluster API as it was before release 1.11.
func before111(sc *scenarios.Scenario) {
	model("version", "v1beta1")(sc)
	model("failedPhase", "true")(sc)
	model("unknownIsHealthy", "false")(sc)
	model("groupFinalizer", "false")(sc)
}

func model(name, value string) option {
	return func(sc *scenarios.Scenario) { sc.Model["clusterapi."+name] = value }
}

func victim(policy string) option {
	return func(sc *scenarios.Scenario) { sc.Groups[0].Victim = policy }
}

// onePodEach puts a pod on each first node, with a budget if minAvailable is positive.
func onePodEach(minAvailable int) option {
	return func(sc *scenarios.Scenario) {
		web := scenarios.Workload{Name: "web", Replicas: sc.Groups[0].Size, CPU: 3000}
		if minAvailable > 0 {
			web.MinAvailable = &scenarios.Amount{Value: minAvailable}
		}
		sc.Workloads = []scenarios.Workload{web, {Name: "agent", DaemonSet: true}}
	}
}

func start(t *testing.T, kind string, size int, options ...option) *cluster {
	sc := &scenarios.Scenario{
		Cloud:  scenarios.ClusterAPI,
		Seed:   1,
		Groups: []scenarios.Group{scenariofile.DefaultGroup("workers", size)},
		Model:  map[string]string{},
	}
	sc.Groups[0].Kind = kind
	for _, apply := range options {
		apply(sc)
	}
	c := &cluster{t: t, Bench: faketest.New(sc, cloud.Of(clusterapi.Cloud()))}
	w := c.World
	c.group = w.Group("workers")
	c.History = faketest.Record(w)

	config := &rest.Config{Host: "http://" + wellknown.KubernetesHost, Transport: c.Bench, QPS: -1}
	c.client, c.dynamic = kubernetes.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config)
	mapper := restmapper.NewDiscoveryRESTMapper(must(restmapper.GetAPIGroupResources(c.client)))
	c.version = must(
		mapper.ResourceFor(schema.GroupVersionResource{Group: "cluster.x-k8s.io", Resource: "machines"}),
	).GroupVersion()
	c.scales = must(
		scale.NewForConfig(config, mapper, dynamic.LegacyAPIPathResolverFunc, scale.NewDiscoveryScaleKindResolver(c.client)),
	).Scales("default")
	return c
}

func eachKind(t *testing.T, test func(t *testing.T, kind string), kinds ...string) {
	if len(kinds) == 0 {
		kinds = []string{
			scenarios.MachineDeployment,
			scenarios.MachineSet,
			scenarios.MachinePool,
			scenarios.MachinePoolWithoutMachines,
		}
	}
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) { test(t, kind) })
	}
}

// must fails the test by a panic, so that it can wrap a call.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c *cluster) resource(name string) dynamic.ResourceInterface {
	return c.dynamic.Resource(c.version.WithResource(name)).Namespace("default")
}

func (c *cluster) groupResource() schema.GroupVersionResource {
	return c.version.WithResource(resourceOf[c.group.Spec.Kind])
}

func (c *cluster) object() *unstructured.Unstructured {
	return must(c.resource(c.groupResource().Resource).Get(c.t.Context(), "workers", metav1.GetOptions{}))
}

func (c *cluster) list(resource string) []unstructured.Unstructured {
	return must(c.resource(resource).List(c.t.Context(), metav1.ListOptions{})).Items
}

func (c *cluster) machine(server string) *unstructured.Unstructured {
	return must(c.resource("machines").Get(c.t.Context(), c.World.Server(server).NodeName, metav1.GetOptions{}))
}

// inPhase returns the Machines in a phase.
func (c *cluster) inPhase(phase string) (machines []*unstructured.Unstructured) {
	for _, m := range c.list("machines") {
		if text(&m, "status", "phase") == phase {
			machines = append(machines, &m)
		}
	}
	return machines
}

func (c *cluster) readScale() *autoscalingv1.Scale {
	return must(c.scales.Get(c.t.Context(), c.groupResource().GroupResource(), "workers", metav1.GetOptions{}))
}

func (c *cluster) tryScale(replicas int) error {
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
	_, err := c.scales.Patch(
		c.t.Context(),
		c.groupResource(),
		"workers",
		types.MergePatchType,
		patch,
		metav1.PatchOptions{},
	)
	return err
}

func (c *cluster) scale(replicas int) { require.NoError(c.t, c.tryScale(replicas)) }

func (c *cluster) mark(server string) {
	m := c.machine(server)
	m.SetAnnotations(map[string]string{markAnnotation: "now"})
	must(c.resource("machines").Update(c.t.Context(), m, metav1.UpdateOptions{}))
}

// patch is a timeline step's patch of a server's Machine, or of the group for "".
func (c *cluster) patch(server, merge string) {
	c.Do(func() {
		require.True(c.t, must(c.Cloud.(cloud.Patcher).Patch(c.group, c.World.Server(server), json.RawMessage(merge))))
	})
}

// settled waits, and returns the servers that the group then lists.
func (c *cluster) settled() (names []string) {
	c.Wait(10 * time.Minute)
	for _, s := range c.group.Servers {
		if s.State.Member {
			names = append(names, s.Name)
		}
	}
	return names
}

func workers(indexes ...int) (names []string) {
	for _, i := range indexes {
		names = append(names, fmt.Sprint("workers-", i))
	}
	return names
}

func text(o *unstructured.Unstructured, fields ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, fields...)
	return value
}

func number(o *unstructured.Unstructured, fields ...string) int {
	value, _, _ := unstructured.NestedInt64(o.Object, fields...)
	return int(value)
}
