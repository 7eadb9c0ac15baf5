//go:build unix

package command

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADamagedShardIsRefusedThoughItParses(t *testing.T) {
	dir, _ := give(t, json.RawMessage(`{"cloud": "aws", "duration": "1m", "groups": [{"name": "g", "size": 1}],
		"assert": [{"finally": "groups.g.target == 7"}]}`))
	for _, i := range []string{"0", "1"} {
		written(t, dir, "given.json", "--jobs=1", "--seeds=1-4", "--shard-count=2", "--shard-index="+i, "--out="+i)
	}
	shards := []string{filepath.Join(dir, "0"), filepath.Join(dir, "1")}
	const withoutSums = `,\s*"sum": "\w+",\s*"timelinesSum": "\w+"`
	for _, c := range []struct {
		file  string
		edits []string
		want  string
	}{
		{resultFile, []string{`\n *`, "\r\n"}, ""},
		{resultFile, []string{withoutSums, ""}, ""},
		{resultFile, []string{`"failed"`, `"known"`}, "do not match their sum"},
		{timelinesFile, []string{`"g"`, `"h"`}, "timelines.json does not match"},
		{resultFile, []string{withoutSums, "", `"failed"`, `"passed"`}, "has passed, and has violations"},
		{resultFile, []string{withoutSums, "", `"failed"`, `"fine"`}, "lacks a name or a status"},
		{resultFile, []string{withoutSums, "", `(?s)"runs": \[.*\n  \]`, `"runs": []`}, "some are missing"},
	} {
		path := filepath.Join(shards[0], c.file)
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		data := whole
		for i := 0; i < len(c.edits); i += 2 {
			edited := regexp.MustCompile(c.edits[i]).ReplaceAll(data, []byte(c.edits[i+1]))
			require.False(t, bytes.Equal(data, edited), c.edits[i])
			data = edited
		}
		require.NoError(t, os.WriteFile(path, data, 0o600))
		if _, err := readShards(shards); c.want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.want)
		}
		require.NoError(t, os.WriteFile(path, whole, 0o600))
	}
}
