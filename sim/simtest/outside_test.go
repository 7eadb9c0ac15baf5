package simtest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const outsideTest = `package adapter_test

import (
	"testing"

	"github.com/simrun/simrun/providers/adapter"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim/simtest"
)

func TestMine(t *testing.T) {
	simtest.Run(t, adapter.New(scenarios.ClusterAPI, newCloudProvider), "builtin:clusterapi-delete-twice")
}
`

func TestAnotherModuleTestsItsProviderAndCompilesNoCloudSDK(t *testing.T) {
	if testing.Short() {
		t.Skip("it links another test binary")
	}
	const module = "github.com/simrun/simrun"
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir := t.TempDir()
	for from, to := range map[string]string{"go.mod": "go.mod", "go.sum": "go.sum", "providers/adapter/example_test.go": "provider_test.go"} {
		data, err := os.ReadFile(filepath.Join(root, from))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, to), data, 0o600))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mine_test.go"), []byte(outsideTest), 0o600))
	goTool := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	goTool("mod", "edit", "-module=example.com/outside", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)

	compiled := strings.Fields(goTool("list", "-deps", "-test", "."))
	require.Contains(t, compiled, module+"/sim/simtest")
	for _, name := range compiled {
		assert.NotRegexp(
			t,
			`^(github.com/(aws|gophercloud|atlassian)|google.golang.org/api|cloud.google.com|k8s.io/autoscaler)/`,
			name,
		)
	}
	assert.Contains(t, goTool("test", "-v", "-vet=off", "-ldflags=-s", "."), "--- PASS: TestMine/clusterapi-delete-twice")
}
