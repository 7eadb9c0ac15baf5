// Package fake gives any Go test an in-memory cloud and Kubernetes cluster on a virtual clock. It
// runs no autoscaler and checks no invariant: your test makes the requests, through the real SDKs.
//
// The built-in clouds are the packages below this one. Define makes a cloud of your own.
package fake

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
)

// Cloud is a kind of cloud. It comes from Define, or from the function Cloud of a package below this one, such as aws.
type Cloud interface{ cloud.Defined }

// Cluster is a running simulation. Its clock moves only in Advance, and by the few milliseconds that
// each request takes. Any goroutine may use it, and clusters share nothing, so tests can be parallel.
type Cluster struct {
	t      testing.TB
	cloud  catalog.Cloud
	text   string
	engine *engine.Manual

	// creations are the steps so far that created a group or a workload, which later steps may name.
	creations []string
}

// Start builds a cluster from the groups, workloads, objects, model, api, seed and timeline of a
// scenario in YAML. A mistake in it fails the test at once.
//
// A request that the fakes cannot answer gets an error, as do all after it, and fails the test at its end.
func Start(t testing.TB, on Cloud, scenario string) *Cluster {
	t.Helper()
	kind := cloud.Of(on)
	sc, err := scenariofile.LoadCluster(kind.Cloud, scenario)
	if err != nil {
		t.Fatalf("fake.Start: %v", err)
	}
	c := &Cluster{t: t, cloud: kind.Cloud, text: scenario}
	c.engine = engine.NewManual(world.New(sc, kind.Naming), kind.New)
	t.Cleanup(c.finish)
	return c
}

// finish fails a test whose cluster stopped, or whose fault met nothing, since its pass would mean little.
func (c *Cluster) finish() {
	err := c.engine.Use(func(e *engine.Engine) {
		for _, step := range e.World.Steps {
			if complaint := step.Idle(); complaint != "" && e.Err() == nil {
				c.t.Error(complaint)
			}
		}
	})
	if err != nil {
		c.t.Errorf("the fake cluster stopped: %v", err)
	}
}

// Transport reaches the cloud's services and the Kubernetes API, by http or https, with no socket.
//
// A request that a fault leaves unanswered fails once the time that its context allows, or else an
// hour, has passed on the virtual clock.
func (c *Cluster) Transport() http.RoundTripper { return c.engine }

// HTTPClient returns a new client that uses Transport.
func (c *Cluster) HTTPClient() *http.Client { return &http.Client{Transport: c.engine} }

// RESTConfig returns a new configuration for any of client-go's clients, with no limit on the rate.
func (c *Cluster) RESTConfig() *rest.Config {
	return &rest.Config{Host: "http://" + wellknown.KubernetesHost, Transport: c.engine, QPS: -1}
}

// Now is the cluster's time. It begins at the scenario's start, or else at midnight UTC on 1 January 2000.
func (c *Cluster) Now() (now time.Time) {
	_ = c.engine.Use(func(e *engine.Engine) { now = e.World.Time(e.Now()) }) // A stopped clock can still be read.
	return now
}

// Advance lets d pass. Servers boot, pods are scheduled, and watches get their events.
func (c *Cluster) Advance(d time.Duration) {
	c.t.Helper()
	if d < 0 {
		c.t.Errorf("Advance(%s): time cannot go back", d)
		return
	}
	if err := c.engine.Use(func(e *engine.Engine) { e.Advance(e.Now() + d) }); err != nil {
		c.t.Errorf("Advance(%s): %v", d, err)
	}
}

// Apply plays one step of a timeline, such as `stockout: {group: workers, for: 10m}`. It takes every
// verb but call and restart, which need an autoscaler. The step happens at once unless it has a
// trigger, and its times count from now. Call it from the test's own goroutine: a mistake is fatal.
//
// A step that has changed nothing by the end of the test fails it, unless it says `optional: true`.
func (c *Cluster) Apply(step string) {
	c.t.Helper()
	sc, err := scenariofile.LoadCluster(c.cloud, c.text, append(slices.Clip(c.creations), step)...)
	if err != nil {
		c.t.Fatalf("Apply: %v", err)
	}
	written := &sc.Timeline[len(sc.Timeline)-1]
	if written.CreateGroup != nil || written.Apply != nil {
		c.creations = append(c.creations, step)
	}
	err = c.engine.Use(func(e *engine.Engine) {
		written.At += e.Now()
		if r := written.Repeat; r != nil && r.Until != nil {
			*r.Until += e.Now()
		}
		e.Gateway.Expect(*written)
		e.Schedule(written)
		e.Advance(e.Now())
	})
	if err != nil {
		c.t.Fatalf("Apply: %v", err)
	}
}
