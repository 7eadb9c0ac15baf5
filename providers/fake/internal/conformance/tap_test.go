package conformance

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// exchange is a request to a cloud, and its successful reply.
type exchange struct {
	method, host, path string
	// action is set on AWS.
	action string
	body   bytes.Buffer
}

// tap is an autoscaler that keeps what the clouds tell the one inside it.
type tap struct {
	inner     sim.Autoscaler
	mu        sync.Mutex
	exchanges []*exchange
}

func (t *tap) plan(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
	plan, err := autoscaler.PlanFor(t.inner, sc)
	if err != nil {
		return nil, err
	}
	run := plan.Main
	plan.Main = func(ctx context.Context, env autoscaler.Env) error {
		env.Transport = tapped{env.Transport, t}
		return run(ctx, env)
	}
	return plan, nil
}

type tapped struct {
	next http.RoundTripper
	tap  *tap
}

func (t tapped) RoundTrip(r *http.Request) (*http.Response, error) {
	x := &exchange{method: r.Method, host: r.URL.Hostname(), path: r.URL.Path}
	if x.toAWS() {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		form, err := url.ParseQuery(string(body))
		if err != nil {
			return nil, err
		}
		r = r.Clone(r.Context())
		x.action, r.Body = form.Get("Action"), io.NopCloser(bytes.NewReader(body))
	}
	response, err := t.next.RoundTrip(r)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices || !x.toAWS() && !x.toGCE() && !x.toClusterAPI() {
		return response, err
	}
	source := io.TeeReader(response.Body, &x.body)
	if response.ContentLength >= 0 {
		// A whole reply is kept whole, however little of it the client reads.
		whole, err := io.ReadAll(source)
		if err != nil {
			return nil, err
		}
		source = bytes.NewReader(whole)
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{source, response.Body}
	t.tap.mu.Lock()
	defer t.tap.mu.Unlock()
	t.tap.exchanges = append(t.tap.exchanges, x)
	return response, nil
}

func (x *exchange) toAWS() bool { return strings.HasSuffix(x.host, ".amazonaws.com") }
func (x *exchange) toGCE() bool { return strings.HasPrefix(x.path, "/compute/v1/") }

// toClusterAPI leaves out discovery and scales, which are the API server's.
func (x *exchange) toClusterAPI() bool {
	return strings.HasPrefix(x.path, "/apis/cluster.x-k8s.io/") && strings.Contains(x.path, "/machine") &&
		!strings.HasSuffix(x.path, "/scale")
}
