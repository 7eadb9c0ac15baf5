package clusterapi_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/clusterapi"
	"github.com/simrun/simrun/scenarios"
)

const sizeAnnotation = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"

func TestAGroupSaysWhatScalingFromZeroNeeds(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 0, func(sc *scenarios.Scenario) {
			sc.Groups[0].Taints = []scenarios.Taint{{Key: "gpu", Value: "yes", Effect: world.NoSchedule}}
		})
		o := c.object()
		require.Subset(t, o.GetAnnotations(), map[string]string{
			sizeAnnotation + "min-size": "0", sizeAnnotation + "max-size": "10",
			"capacity.cluster-autoscaler.kubernetes.io/cpu":    "4",
			"capacity.cluster-autoscaler.kubernetes.io/memory": "16Gi",
			"capacity.cluster-autoscaler.kubernetes.io/taints": "gpu=yes:NoSchedule",
		})
		require.Contains(t, o.GetAnnotations()["capacity.cluster-autoscaler.kubernetes.io/labels"], "simrun/group=workers")
		require.True(t, c.group.SeenBy(c.World.Programs[0]).Group.Ever)

		ref, _, _ := unstructured.NestedStringMap(o.Object, "spec", "template", "spec", "infrastructureRef")
		guessed := schema.GroupVersion{
			Group:   ref["apiGroup"],
			Version: "v1beta2",
		}.WithResource(
			strings.ToLower(ref["kind"]) + "s",
		)
		must(c.dynamic.Resource(guessed).Namespace("default").Get(t.Context(), ref["name"], metav1.GetOptions{}))

		bystander := start(t, kind, 1, func(sc *scenarios.Scenario) { sc.Groups[0].Managed = false })
		bystander.Do(func() { bystander.Cloud.Resize(bystander.group, 1, 1, 5) })
		require.NotContains(t, bystander.object().GetAnnotations(), sizeAnnotation+"max-size")
	})
}

func TestANodeLeadsToItsGroupAndBack(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 2)
	m, deployment, set := c.machine("workers-1"), c.object(), c.list("machinesets")[0]
	n := must(c.client.CoreV1().Nodes().Get(t.Context(), text(m, "status", "nodeRef", "name"), metav1.GetOptions{}))
	require.Equal(t, n.Spec.ProviderID, text(m, "spec", "providerID"))
	require.Subset(
		t,
		n.Annotations,
		map[string]string{"cluster.x-k8s.io/machine": m.GetName(), "cluster.x-k8s.io/cluster-namespace": "default"},
	)
	require.Equal(t, set.GetUID(), metav1.GetControllerOf(m).UID)
	require.Equal(t, deployment.GetUID(), metav1.GetControllerOf(&set).UID)

	selector, _, _ := unstructured.NestedStringMap(deployment.Object, "spec", "selector", "matchLabels")
	require.Len(
		t,
		must(
			c.resource("machines").List(t.Context(), metav1.ListOptions{LabelSelector: labels.FormatLabels(selector)}),
		).Items,
		2,
	)
	require.Equal(t, 2, number(deployment, "status", "readyReplicas"))
}

func TestScale(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 2)
		resource := c.groupResource()
		before, read := c.object(), c.readScale()
		require.Equal(t, before.GetResourceVersion(), read.ResourceVersion)
		require.EqualValues(t, 2, read.Status.Replicas)
		events := must(
			c.resource(resource.Resource).Watch(t.Context(), metav1.ListOptions{ResourceVersion: read.ResourceVersion}),
		)
		defer events.Stop()

		c.scale(3)
		request := c.LastRequest()
		require.Equal(t, "kube."+resource.Resource+"/scale.patch workers replicas=3", request.Op.Name+" "+request.Summary)
		require.Contains(t, cloud.Of(clusterapi.Cloud()).Ops, request.Op)
		require.True(t, request.Op.Matches("cloud.write"))
		require.Equal(t, []*world.Group{c.group}, request.Groups)
		require.Equal(t, 3, c.group.Target)
		event := <-events.ResultChan()
		require.Equal(t, watch.Modified, event.Type)
		require.Equal(t, before.GetGeneration()+1, event.Object.(*unstructured.Unstructured).GetGeneration())

		read.Spec.Replicas = 1
		_, err := c.scales.Update(t.Context(), resource.GroupResource(), read, metav1.UpdateOptions{})
		require.True(t, apierrors.IsConflict(err), err)
		require.True(t, apierrors.IsInvalid(c.tryScale(-1)))
		require.Len(
			t,
			c.Changes(world.TargetAsked),
			2,
			"asking in vain counts, unless the client's own precondition stops it",
		)
		require.Equal(t, 3, c.group.Target)

		require.Equal(t, workers(0, 1, 2), c.settled())
		require.Equal(t, world.Autoscaler, c.World.Server("workers-2").Cause.Actor)
		require.Equal(t, 3, number(c.object(), "status", "readyReplicas"))

		read = c.readScale()
		read.Spec.Replicas = 0
		must(c.scales.Update(t.Context(), resource.GroupResource(), read, metav1.UpdateOptions{}))
		require.Empty(t, c.settled())
		require.Empty(t, c.list("machines"))
		require.Empty(t, must(c.client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})).Items)
	})
}

func TestAHugeSizeEndsTheRun(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 2, func(sc *scenarios.Scenario) { sc.Groups[0].Max = 2 * catalog.MaxNodes })
		require.Error(t, c.tryScale(catalog.MaxNodes+1))
		require.ErrorIs(t, c.Gateway.Err(), cloud.ErrTooLarge)
		require.Equal(t, 2, c.group.Target)
	})
}

func TestCustomResourcesRefuseWhatARealServerDoes(t *testing.T) {
	c := start(t, scenarios.MachineSet, 1)
	m := c.machine("workers-0")
	_, err := c.resource("machines").
		Patch(t.Context(), m.GetName(), types.StrategicMergePatchType, []byte("{}"), metav1.PatchOptions{})
	require.True(t, apierrors.IsUnsupportedMediaType(err), err)

	require.NoError(t, unstructured.SetNestedField(m.Object, "Failed", "status", "phase"))
	require.Equal(
		t,
		m.GetResourceVersion(),
		must(c.resource("machines").Update(t.Context(), m, metav1.UpdateOptions{})).GetResourceVersion(),
	)
	c.mark("workers-0")
	_, err = c.resource("machines").Update(t.Context(), m, metav1.UpdateOptions{})
	require.True(t, apierrors.IsConflict(err), err)
	m.SetResourceVersion("")
	_, err = c.resource("machines").Update(t.Context(), m, metav1.UpdateOptions{})
	require.True(t, apierrors.IsInvalid(err), err)
	_, err = c.resource("machines").
		Patch(t.Context(), m.GetName(), types.MergePatchType, []byte(`{"metadata":{"resourceVersion":null}}`), metav1.PatchOptions{})
	require.True(t, apierrors.IsInvalid(err), err)
	m.SetKind("")
	_, err = c.resource("machines").Update(t.Context(), m, metav1.UpdateOptions{})
	require.True(t, apierrors.IsBadRequest(err), err)
}

func TestV1beta2(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 2, model("version", "v1beta2"), victim(scenarios.Newest))
	require.Equal(t, "v1beta2", c.version.Version)
	require.Equal(t, "Newest", text(c.object(), "spec", "deletion", "order"))
	require.Equal(
		t,
		"infrastructure.cluster.x-k8s.io",
		text(c.object(), "spec", "template", "spec", "infrastructureRef", "apiGroup"),
	)
	c.scale(1)
	require.Equal(t, workers(0), c.settled())
	c.Destroy("workers-0")
	c.Wait(5 * time.Minute)
	require.Empty(t, text(c.machine("workers-0"), "status", "failureMessage"))
	require.NotEmpty(t, text(c.machine("workers-0"), "status", "deprecated", "v1beta1", "failureMessage"))
}

func TestAnOperatorsEdits(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 1, model("groupFinalizer", "false"))
		c.Do(func() { c.Cloud.Resize(c.group, 2, 1, 4) })
		require.Equal(t, "4", c.object().GetAnnotations()[sizeAnnotation+"max-size"])
		require.Equal(t, workers(0, 1), c.settled())

		c.patch("", `{"metadata":{"annotations":{"`+sizeAnnotation+`max-size":"7"}},"spec":{"replicas":3}}`)
		require.Equal(t, []int{1, 3, 7}, []int{c.group.Min, c.group.Target, c.group.Max})
		_, err := c.Cloud.(cloud.Patcher).Patch(
			c.group,
			nil,
			json.RawMessage(`{"spec":{"template":{"spec":{"failureDomain":"b"}}}}`),
		)
		require.ErrorContains(t, err, "rollout")

		c.Do(func() { c.Cloud.DeleteGroup(c.group) })
		require.Empty(t, c.list(resourceOf[kind]))
		old := c.group
		c.Do(func() { c.Cloud.CreateGroup(c.World.AddGroup(old.Spec)) })
		c.group = c.World.Group("workers")
		require.Equal(t, workers(2), c.settled())
		require.Empty(t, old.Servers)
	})
}

func TestCheck(t *testing.T) {
	pool := scenariofile.DefaultGroup("pool", 1)
	pool.Kind, pool.Victim = scenarios.MachinePoolWithoutMachines, scenarios.Newest
	var paths []string
	for _, problem := range cloud.Of(clusterapi.Cloud()).Check(&scenarios.Scenario{
		Groups: []scenarios.Group{scenariofile.DefaultGroup("fine", 1), pool},
		Timeline: []scenarios.Step{
			{CreateGroup: new(scenariofile.DefaultGroup("Not_Fine", 1))},
			{Patch: &scenarios.Patch{Nodes: scenarios.Nodes{Group: "fine"}, Object: scenarios.ObjectMachine}},
			{Patch: &scenarios.Patch{Nodes: scenarios.Nodes{Group: "pool"}, Object: scenarios.ObjectMachine}},
		},
	}) {
		paths = append(paths, problem.Path)
	}
	require.Equal(t, []string{"groups[1].victim", "timeline[0].createGroup.name", "timeline[2].patch.object"}, paths)
}
