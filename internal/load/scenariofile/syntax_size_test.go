package scenariofile

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestTheEstimateIsWhatTheParserCounts(t *testing.T) {
	for _, text := range []string{
		base, listed, `{"a": [1, {"b": null}], "c":"d"}`, "a: [b, {c, d: [], e: {}}, 'f''s, g', \"h\\\", i\",]\n# j: k\nl: it's m, n[o]\n",
		"- - a\n-\n- ? b\n- [c: d]\n",
	} {
		var document yaml.Node
		require.NoError(t, yaml.Unmarshal([]byte(text), &document))
		assert.Equal(t, descendants(document.Content[0]), estimateValues(text), text)
	}
}

func TestTooManyValuesAreRefusedBeforeTheyAreHeld(t *testing.T) {
	for start, item := range map[string]string{"tags: [": "a,", "model: {": "a,", "tags:\n": "-\n", "model:\n": " ?\n"} {
		text := base + start + strings.Repeat(item, (MaxFileSize-1000)/len(item))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := Load("big.yaml", []byte(text), testCatalog())
		runtime.ReadMemStats(&after)
		require.ErrorContains(t, err, "more keys and values than the limit")
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(100<<20), start)
	}
}

func TestAStaticPoolCountsTowardsTheLimitOfNodes(t *testing.T) {
	const pool = "objects: [{kind: NodePool, metadata: {name: p}, spec: {replicas: %d}}]\n"
	cat := testCatalog()
	for i := range cat.Clouds {
		cat.Clouds[i].Pools = true
	}
	for _, text := range []string{
		fmt.Sprintf(pool, 1_000_000),
		fmt.Sprintf(pool, 1) + "timeline: [{at: 1m, patch: {group: p, merge: {spec: {replicas: 1000000}}}}]",
	} {
		_, _, err := Load("s.yaml", []byte(base+text), cat)
		assert.ErrorContains(t, err, "nodes, over the limit of 20000", text)
	}
}
