package apiserver_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// cluster is the fake with real clients. Server workers-N has the Node node-N.
type cluster struct {
	*faketest.Bench
	t        testing.TB
	config   *rest.Config
	client   *kubernetes.Clientset
	nodes    typedcorev1.NodeInterface
	pods     typedcorev1.PodInterface
	requests []*world.Request
}

func web(replicas int) scenarios.Workload {
	return scenarios.Workload{Name: "web", Replicas: replicas, CPU: 1000, Memory: 256 << 20, StartTime: new(time.Duration)}
}

func scenario(size int, workloads ...scenarios.Workload) *scenarios.Scenario {
	return &scenarios.Scenario{
		Cloud:     scenarios.AWS,
		Seed:      1,
		Groups:    []scenarios.Group{scenariofile.DefaultGroup("workers", size)},
		Workloads: workloads,
		// So that the tests know which pods go.
		Model: map[string]string{"kube.scaleInOrder": scenarios.Newest},
	}
}

func identity(g *world.Group) world.Identity {
	name := fmt.Sprintf("node-%d", g.NextIndex)
	return world.Identity{ID: name, NodeName: name, ProviderID: "test:///" + name, SystemUUID: "uuid-" + name}
}

func start(t testing.TB, sc *scenarios.Scenario, contentType string) *cluster {
	c := &cluster{t: t, Bench: faketest.New(sc, faketest.Plain(identity))}
	c.World.Observe(func(change *world.Change) {
		if change.Kind == world.Answered {
			c.requests = append(c.requests, change.Request)
		}
	})
	c.config = &rest.Config{
		Host:          "http://" + wellknown.KubernetesHost,
		Transport:     c.Bench,
		QPS:           -1,
		ContentConfig: rest.ContentConfig{ContentType: contentType},
	}
	c.client = kubernetes.NewForConfigOrDie(c.config)
	c.nodes, c.pods = c.client.CoreV1().Nodes(), c.client.CoreV1().Pods(wellknown.WorkloadNamespace)
	return c
}

// inBothFormats runs a test with JSON bodies and with protobuf.
func inBothFormats(t *testing.T, sc *scenarios.Scenario, test func(*testing.T, *cluster)) {
	for name, contentType := range map[string]string{"json": runtime.ContentTypeJSON, "protobuf": runtime.ContentTypeProtobuf} {
		t.Run(name, func(t *testing.T) { test(t, start(t, sc, contentType)) })
	}
}

// must fails the test by a panic, so that it can wrap a call.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c *cluster) node(name string) *corev1.Node {
	return must(c.nodes.Get(c.t.Context(), name, metav1.GetOptions{}))
}

func (c *cluster) pod(name string) *corev1.Pod {
	return must(c.pods.Get(c.t.Context(), name, metav1.GetOptions{}))
}

func (c *cluster) last() *world.Request { return c.requests[len(c.requests)-1] }

func (c *cluster) scale(replicas int) {
	c.Do(func() { c.Cluster.ScaleWorkload(c.World.Workload("web"), replicas) })
}

// raw sends a request that no client would.
func (c *cluster) raw(method, path, contentType, body string) (status int, header http.Header, text string, err error) {
	r := must(http.NewRequestWithContext(c.t.Context(), method, c.config.Host+path, strings.NewReader(body)))
	r.Header.Set("Content-Type", contentType)
	response, err := c.RoundTrip(r)
	if err != nil {
		return 0, nil, "", err
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header, string(must(io.ReadAll(response.Body))), nil
}

func requireStatus(t *testing.T, err error, code int, reason metav1.StatusReason) metav1.Status {
	t.Helper()
	var refusal *apierrors.StatusError
	require.ErrorAs(t, err, &refusal)
	require.EqualValues(t, code, refusal.ErrStatus.Code, refusal.Error())
	require.Equal(t, reason, refusal.ErrStatus.Reason)
	return refusal.ErrStatus
}

// drain lets a watch time out, and returns its events.
func (c *cluster) drain(w watch.Interface) (events []watch.Event) {
	c.Wait(31 * time.Minute)
	return c.rest(w)
}

// rest returns the events of a watch that has ended.
func (c *cluster) rest(w watch.Interface) (events []watch.Event) {
	defer w.Stop()
	for {
		select {
		case event, open := <-w.ResultChan():
			if !open {
				return events
			}
			events = append(events, event)
		case <-time.After(30 * time.Second):
			c.t.Fatal("the watch is still open")
		}
	}
}

func brief(events []watch.Event) (lines []string) {
	for _, event := range events {
		line := string(event.Type)
		if o, named := event.Object.(metav1.Object); named && o.GetName() != "" {
			line += " " + o.GetName()
		}
		lines = append(lines, line)
	}
	return lines
}

func names(pods *corev1.PodList) (names []string) {
	for _, p := range pods.Items {
		names = append(names, p.Name)
	}
	return names
}
