package cloudtest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
)

// The groups of every rule's cluster.
const (
	workers  = "workers"
	empty    = "empty"
	smallest = "smallest"
)

const cluster = `
groups:
  - {name: workers, size: 3, min: 1, max: 6}
  - {name: empty, size: 0, min: 0, max: 2}
  - {name: smallest, size: 1, min: 1, max: 2}
`

// bench is one rule's cluster. Unlike the author's code, it can see the truth.
type bench struct {
	ctx    context.Context
	cloud  cloud.Definition
	client Client
	engine *engine.Manual
	// asked holds the targets that requests have asked for. answers and statuses are those of the replies.
	asked    []int
	answers  []string
	statuses []int
	badStep  error
}

func newBench(ctx context.Context, on cloud.Definition, client Client) (*bench, error) {
	sc, err := scenariofile.LoadCluster(on.Cloud, cluster)
	if err != nil {
		return nil, err
	}
	w, b := world.New(sc, on.Naming), &bench{ctx: ctx, cloud: on, client: client}
	w.Observe(func(c *world.Change) {
		if c.Kind == world.TargetAsked {
			b.asked = append(b.asked, c.To)
		}
	})
	b.engine = engine.NewManual(w, on.New)
	return b, b.stopped()
}

func (b *bench) stopped() error { return cmp.Or(b.badStep, b.engine.Use(func(*engine.Engine) {})) }

// RoundTrip keeps each answer.
func (b *bench) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := b.engine.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	b.answers, b.statuses = append(b.answers, string(body)), append(b.statuses, response.StatusCode)
	copied := *response
	copied.Body = io.NopCloser(bytes.NewReader(body))
	return &copied, err
}

func (b *bench) read(group string) (Group, error) {
	return b.client.Read(b.ctx, &http.Client{Transport: b}, group)
}

func (b *bench) resize(group string, target int) error {
	return b.client.Resize(b.ctx, &http.Client{Transport: b}, group, target)
}

func (b *bench) remove(group string, node *corev1.Node) error {
	return b.client.Remove(b.ctx, &http.Client{Transport: b}, group, node)
}

func (b *bench) group(name string) *world.Group { return b.engine.World.Group(name) }

func (b *bench) node(server string) *corev1.Node {
	n := b.engine.World.Server(server).LastNode
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels, Annotations: n.Annotations},
		Spec:       corev1.NodeSpec{ProviderID: n.ProviderID},
	}
}

// wait and apply leave their errors to stopped.
func (b *bench) wait(d time.Duration) {
	_ = b.engine.Use(func(e *engine.Engine) { e.Advance(e.Now() + d) })
}

func (b *bench) apply(step string) {
	sc, err := scenariofile.LoadCluster(b.cloud.Cloud, cluster, step)
	if err != nil {
		b.badStep = err
		return
	}
	_ = b.engine.Use(func(e *engine.Engine) {
		sc.Timeline[0].At = e.Now()
		e.Schedule(&sc.Timeline[0])
	})
	b.wait(0)
}
