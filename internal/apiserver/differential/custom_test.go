package differential

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

const gadgetDefinition = `{"metadata": {"name": "gadgets.example.com"}, "spec": {
	"group": "example.com", "scope": "Cluster", "names": {"plural": "gadgets", "kind": "Gadget"},
	"versions": [{"name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
		"schema": {"openAPIV3Schema": {"type": "object", "properties": {
			"spec": {"type": "object", "required": ["size"], "properties": {
				"size": {"type": "integer"},
				"mode": {"type": "string", "enum": ["slow", "fast"], "default": "slow"},
				"limits": {"type": "object", "default": {}, "properties": {"most": {"type": "integer", "default": 3}}},
				"parts": {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer", "default": 1}}}},
				"tags": {"type": "object", "additionalProperties": {"type": "string"}},
				"free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}},
			"status": {"type": "object", "properties": {"ready": {"type": "boolean"}}}}}}}]}}`

const gadgets = "/apis/example.com/v1/gadgets"

// gadgetWrites are the bodies of creations and patches. Each says something of the spec, the status or the metadata.
var gadgetWrites = []string{
	`"spec":{"size":1}`, `"spec":{"size":2,"mode":"fast"},"status":{"ready":true}`, `"spec":{"size":1,"mode":null}`,
	`"spec":{"size":1,"stray":1,"free":{"kept":1},"parts":[{},{"n":2,"stray":1}],"tags":{"a":"b"}}`,
	`"spec":{"size":1,"limits":null}`, `"spec":{"size":null}`, `"spec":{"size":"one"}`, `"spec":{"size":1,"mode":"wild"}`,
	`"status":{"ready":false,"stray":1}`, `"status":null`, `"stray":1`,
}

// outcome is what both servers must agree on.
type outcome struct {
	Code                int
	Spec, Status, Stray any
	Generation          int64
	Labels              map[string]string
	Finalizers          []string
	Deleting            bool
}

func outcomeOf(a answer) outcome {
	o := outcome{Code: a.Code}
	if body := a.Body; body.GetKind() == "Gadget" {
		o.Spec, o.Status, o.Stray = body.Object["spec"], body.Object["status"], body.Object["stray"]
		o.Generation, o.Labels, o.Finalizers = body.GetGeneration(), body.GetLabels(), body.GetFinalizers()
		o.Deleting = body.GetDeletionTimestamp() != nil
	}
	return o
}

func drawGadgetRequest(t *rapid.T, name string) request {
	fields := rapid.SampledFrom(gadgetWrites).Draw(t, "fields")
	meta := rapid.SampledFrom([]string{
		"", "", `,"labels":{"a":"b"}`, `,"finalizers":["example.com/hold"]`, `,"finalizers":null`,
	}).Draw(t, "metadata")
	body := fmt.Sprintf(`{"apiVersion":"example.com/v1","kind":"Gadget","metadata":{"name":%q%s},%s}`, name, meta, fields)
	one := gadgets + "/" + name
	return rapid.SampledFrom([]request{
		{http.MethodPost, gadgets, "", body},
		{http.MethodPost, gadgets, "", body},
		{http.MethodPatch, one, mergePatch, body},
		{http.MethodPatch, one + "/status", mergePatch, body},
		{
			http.MethodPatch,
			one,
			mergePatch,
			body,
		},
		{method: http.MethodGet, path: one},
		{method: http.MethodDelete, path: one},
	}).Draw(t, "request")
}

func TestCustomResourcesAgree(t *testing.T) {
	server := startServer(t)
	server.must(t, request{
		method: http.MethodPost, path: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", body: gadgetDefinition,
	})
	require.Eventually(t, func() bool {
		response, err := server.open(request{method: http.MethodGet, path: gadgets})
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}, patience, patience/1000)

	definition, err := crd.Parse([]byte(gadgetDefinition))
	require.NoError(t, err)
	w := world.New(&scenarios.Scenario{}, nodeshape.Naming{})
	w.Manifests.Definitions = []*crd.Definition{definition}
	fake := endpoint{transport: engine.NewManual(w, faketest.Plain(nil).New), url: "http://" + wellknown.KubernetesHost}

	seen := map[int]int{}
	for seed := range 100 {
		name := fmt.Sprint("gadget-", seed)
		one := rapid.Custom(func(t *rapid.T) request { return drawGadgetRequest(t, name) })
		for _, r := range rapid.SliceOfN(one, 20, 20).Example(seed) {
			want := outcomeOf(server.send(t, r))
			differ(t, fmt.Sprint(r), cmp.Diff(want, outcomeOf(fake.send(t, r))))
			seen[want.Code]++
		}
	}
	t.Log(seen)
	for _, code := range []int{200, 201, 404, 409, 422} {
		require.Positive(t, seen[code], code)
	}
}
