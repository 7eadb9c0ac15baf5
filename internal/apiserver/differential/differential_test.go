package differential

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"
)

const (
	sequences = 500
	seed      = "1"
)

// TestMain sets defaults, which the command line overrides.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": seed, "checks": fmt.Sprint(sequences), "nofailfile": "true"} {
		utilruntime.Must(flag.Set("rapid."+name, value))
	}
	m.Run()
}

func TestAgainstARealServer(t *testing.T) {
	server := startServer(t)
	t.Run("the Job in deploy is valid", func(t *testing.T) { testJob(t, server) })
	t.Run("odd requests", func(t *testing.T) { testOddRequests(t, server) })
	t.Run("a planted difference is seen", func(t *testing.T) { testPlantedDifference(t, server) })
	t.Run("sequences", func(t *testing.T) { testSequences(t, server) })
}

func testSequences(t *testing.T, server endpoint) {
	seen, ran := map[string]int{}, 0
	rapid.Check(t, func(t *rapid.T) {
		s := pick(t, "subject", rapid.Permutation(subjects).Draw(t, "subjects")...)
		accept := runtime.ContentTypeJSON
		if !s.custom() && rapid.Bool().Draw(t, "protobuf") {
			accept = runtime.ContentTypeProtobuf
		}
		p := newPair(t, server, s, accept, seen)
		defer p.closeWatches()
		t.Repeat(p.actions())
		p.drainWatches(t)
		p.readPage(t, "list", func(*side) string { return s.collection() + "?" })
		seen[s.resource]++
		ran++
	})
	t.Logf("%d sequences agreed on: %v", ran, seen)
	// Other sequences may miss a rare outcome.
	if flag.Lookup("rapid.checks").Value.String() != fmt.Sprint(sequences) ||
		flag.Lookup("rapid.seed").Value.String() != seed {
		return
	}
	assert.Equal(t, sequences, ran, "rapid stops early as -timeout nears")
	for outcome := range strings.SplitSeq("create 201,create 409,create 422,update 200,update 201,update 404,update 409,update 422,"+
		"patch 200,patch 409,patch 415,patch 422,delete 200,delete 409,evict 201,evict 429,scale 200,scale 409,scale 422,"+
		"list 200,list 400,continue 200,watch ADDED,watch MODIFIED,watch DELETED,watch BOOKMARK", ",") {
		assert.Positive(t, seen[outcome], "no sequence reached %s", outcome)
	}
}

// testOddRequests sends those that need no history, or that a real server is slow to refuse.
func testOddRequests(t *testing.T, server endpoint) {
	p := newPair(t, server, nodes, "", map[string]int{})
	node := nodes.path(p.names[0])
	requests := []request{
		{http.MethodPut, node, "", "{"},
		{http.MethodPut, node, "text/plain", "{}"},
		{http.MethodPatch, node, mergePatch, "{"},
		{http.MethodPatch, node, "text/plain", "{}"},
		{
			http.MethodPatch,
			node,
			mergePatch,
			`{"metadata":{"uid":"other"}}`,
		},
		{http.MethodPatch, node, mergePatch, `{"metadata":{"name":"other"}}`},
		{http.MethodPatch, node, mergePatch, `{"spec":{"unschedulable":"yes"}}`},
	}
	for _, query := range []string{
		"limit=-1", "limit=x", "continue=x", "resourceVersion=x", "resourceVersion=99999999", "resourceVersionMatch=Exact",
		"watch=true&resourceVersion=x", "watch=true&sendInitialEvents=true",
	} {
		requests = append(requests, request{method: http.MethodGet, path: nodes.collection() + "?" + query})
	}
	for _, r := range requests {
		t.Run("", func(t *testing.T) { p.compare(t, "odd", same(r)) })
	}
}

// complaints stands in for a test that should fail.
type complaints struct{ strings.Builder }

func (c *complaints) Errorf(format string, args ...any) { fmt.Fprintf(c, format, args...) }
func (c *complaints) FailNow()                          {}

// testPlantedDifference has the fake give a new version to a write that changes nothing.
func testPlantedDifference(t *testing.T, server endpoint) {
	p := newPair(t, server, configMaps, "", map[string]int{})
	patch := func(body string) request { return request{http.MethodPatch, configMaps.path("a"), mergePatch, body} }
	p.compare(t, "patch", same(patch(`{}`)))

	p.fake.must(t, patch(`{"data":{"a":"1"}}`))
	p.fake.must(t, patch(`{"data":null}`))
	var heard complaints
	p.compare(&heard, "patch", same(patch(`{}`)))
	assert.Contains(t, heard.String(), "resourceVersion")
}

func testJob(t *testing.T, server endpoint) {
	manifest, err := os.ReadFile("../../../deploy/job.yaml")
	require.NoError(t, err)
	submit := func(manifest string) answer {
		const path = "/apis/batch/v1/namespaces/default/jobs?fieldValidation=Strict&dryRun=All"
		return server.send(t, request{http.MethodPost, path, runtime.ContentTypeYAML, manifest})
	}
	accepted := submit(string(manifest))
	require.Equal(t, http.StatusCreated, accepted.Code, accepted.Body)
	assert.Subset(t, accepted.Body.Object["spec"], map[string]any{"completionMode": "Indexed"})

	misspelt := submit(strings.Replace(string(manifest), "parallelism:", "parallel:", 1))
	assert.Contains(t, misspelt.Body.Object["message"], `unknown field "spec.parallel"`)
}
