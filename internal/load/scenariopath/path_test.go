package scenariopath_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/scenariopath"
	_ "github.com/simrun/simrun/invariants"             // The invariants that a scenario can name.
	_ "github.com/simrun/simrun/providers/fake/builtin" // The clouds that a scenario can name.
)

const (
	asYAML = "cloud: aws\nduration: 1m\ngroups: [{name: g, size: 1}]\n"
	asJSON = `{"tags": ["a"], "cloud": "aws", "duration": "1m", "groups": [{"name": "g", "size": 1}]}`
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func names(t *testing.T, path string) (found []string) {
	all, _, err := scenariopath.Load(path)
	require.NoError(t, err)
	for _, sc := range all {
		found = append(found, sc.Name)
	}
	return found
}

func TestAFolderGivesItsScenariosAndNothingElse(t *testing.T) {
	dir := folder(t, map[string]string{
		"a.yaml": asYAML + "objects: [priorities.yaml]", "deep/b.YML": "\ufeff" + asYAML, "c.json": "\ufeff" + asJSON,
		"priorities.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: p}\n",
		"escalator.yaml":  "\ufeffnode_groups:\n  - name: g\n",
		"result.json":     `{"version": 1, "runs": [{"groups": {}}]}`, "list.json": "[1]", "notes.txt": asYAML,
		".github/ci.yaml": "on: push", ".hidden.yaml": "x",
	})
	assert.Equal(t, []string{"a", "c", "b"}, names(t, dir))
}

func TestABrokenScenarioInAFolderIsRefusedAndNotPassedOver(t *testing.T) {
	for name, text := range map[string]string{
		"empty.yaml": "", "slips.yaml": "clod: aws\ngrups: []", "kind.yaml": asYAML + "kind: escalator", "cut.json": asJSON[:40],
	} {
		_, _, err := scenariopath.Load(folder(t, map[string]string{"good.yaml": asYAML, name: text}))
		assert.ErrorContains(t, err, name+":")
	}
}

func TestBuiltinNamesACloudAFileOrAScenario(t *testing.T) {
	assert.Contains(t, names(t, "builtin:gce"), "gce-two-zones")
	assert.NotContains(t, names(t, "builtin:gce"), "escalator-burst")
	assert.Contains(t, names(t, "builtin:escalator-max-node-age"), "escalator-age-at-zero")
	assert.Equal(t, []string{"escalator-age-at-zero"}, names(t, "builtin:escalator-age-at-zero"))
}

func TestAMissingPathGetsASuggestion(t *testing.T) {
	dir := folder(t, map[string]string{"stockout.yaml": asYAML, "empty/notes.txt": ""})
	for path, want := range map[string]string{
		filepath.Join(dir, "stokout.yaml"): `did you mean "stockout.yaml"?`,
		filepath.Join(dir, "empty"):        "holds no scenario",
		"builtin:two-zones":                `did you mean "gce-two-zones`,
		"builtin:escalator-bust":           `did you mean "escalator-burst"?`,
	} {
		_, _, err := scenariopath.Load(path)
		assert.ErrorContains(t, err, want)
	}
}
