package fake_test

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/aws"
	"github.com/simrun/simrun/providers/fake/clusterapi"
	"github.com/simrun/simrun/providers/fake/gce"
	"github.com/simrun/simrun/providers/fake/internal/toy"
	"github.com/simrun/simrun/providers/fake/magnum"
)

const twoWorkers = "groups: [{name: workers, size: 2}]\n"

func nodeCount(t *testing.T, c *fake.Cluster) int {
	nodes, err := kubernetes.NewForConfigOrDie(c.RESTConfig()).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return len(nodes.Items)
}

func TestStepsApplyOnEveryCloud(t *testing.T) {
	for _, cloud := range []fake.Cloud{aws.Cloud(), clusterapi.Cloud(), gce.Cloud(), magnum.Cloud(), toy.Cloud()} {
		c := fake.Start(t, cloud, twoWorkers)
		c.Apply("stockout: {for: 10m}")
		c.Apply("resize: {size: 3}")
		c.Advance(9 * time.Minute)
		require.Equal(t, 2, nodeCount(t, c))

		c.Advance(2 * time.Minute)
		c.Apply("createGroup: {name: extra, size: 0}")
		c.Apply("{at: 1h, resize: {group: extra, size: 2}}")
		c.Advance(59 * time.Minute)
		before := nodeCount(t, c)
		c.Advance(10 * time.Minute)
		require.Equal(t, before+2, nodeCount(t, c))
		require.Equal(t, time.Date(2000, 1, 1, 1, 20, 0, 0, time.UTC), c.Now().Truncate(time.Second))
	}
}

func TestAHungRequestTakesItsDeadlineInVirtualTime(t *testing.T) {
	c := fake.Start(t, aws.Cloud(), twoWorkers)
	c.Apply("apiFault: {op: kube.nodes.list, effect: hang, count: 1}")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	began := c.Now()
	_, err := kubernetes.NewForConfigOrDie(c.RESTConfig()).CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Equal(t, 10*time.Minute, c.Now().Sub(began).Round(time.Minute))
	require.Equal(t, 2, nodeCount(t, c))
}

// recorder is a test whose failures are collected.
type recorder struct {
	testing.TB
	failures []string
	cleanups []func()
}

func (r *recorder) Cleanup(f func())  { r.cleanups = append(r.cleanups, f) }
func (r *recorder) Error(args ...any) { r.failures = append(r.failures, fmt.Sprint(args...)) }

func (r *recorder) Errorf(format string, args ...any) { r.Error(fmt.Sprintf(format, args...)) }

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func failuresOf(t *testing.T, test func(testing.TB)) string {
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	for _, cleanup := range r.cleanups {
		cleanup()
	}
	return strings.Join(r.failures, "\n")
}

func TestMistakesFailTheTest(t *testing.T) {
	for want, c := range map[string]struct{ cluster, step string }{
		`cluster:1:26: unknown key "sise"`:        {cluster: "groups: [{name: workers, sise: 2}]"},
		"cluster:2:1: assert has no effect here":  {cluster: twoWorkers + "assert: [always: 'false']"},
		"the cloud here is aws, not gce":          {cluster: twoWorkers + "cloud: gce"},
		"the cluster must be one YAML mapping":    {},
		`step:1:19: unknown group "wrokers"`:      {twoWorkers, "stockout: {group: wrokers}"},
		"restart needs an autoscaler":             {twoWorkers, "restart: {}"},
		"tested nothing: it changed no answer":    {twoWorkers, "stockout: {}"},
		"tested nothing: its time never came":     {twoWorkers, "{at: 1h, resize: {size: 1}}"},
		"there was no server workers-7 at that t": {twoWorkers, "deleteServer: {node: workers-7}"},
	} {
		require.Contains(t, failuresOf(t, func(t testing.TB) { fake.Start(t, aws.Cloud(), c.cluster).Apply(c.step) }), want)
	}
	require.Empty(t, failuresOf(t, func(t testing.TB) {
		fake.Start(t, aws.Cloud(), twoWorkers).Apply("{stockout: {}, optional: true}")
	}))
}

func TestARequestThatNoFakeKnowsFailsTheTestEvenIfItsErrorIsDropped(t *testing.T) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://elsewhere.invalid/", nil)
	require.NoError(t, err)
	failures := failuresOf(t, func(t testing.TB) {
		if response, err := fake.Start(t, aws.Cloud(), twoWorkers).HTTPClient().Do(request); err == nil {
			response.Body.Close()
		}
	})
	require.Contains(t, failures, "cannot answer GET https://elsewhere.invalid/")
}

func TestEveryNodeHasACSINode(t *testing.T) {
	c := fake.Start(t, aws.Cloud(), twoWorkers)
	c.Apply("resize: {size: 3}")
	c.Advance(5 * time.Minute)
	csiNodes, err := kubernetes.NewForConfigOrDie(c.RESTConfig()).
		StorageV1().
		CSINodes().
		List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, csiNodes.Items, 3)
}
