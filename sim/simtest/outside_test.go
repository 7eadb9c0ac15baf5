package simtest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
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

const module = "github.com/simrun/simrun"

// anotherModule copies the files that match a pattern into a module that requires this one.
func anotherModule(t *testing.T, pattern string) (dir string, goTool func(args ...string) string) {
	if testing.Short() {
		t.Skip("it links another test binary")
	}
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(root, pattern))
	require.NoError(t, err)
	dir = t.TempDir()
	for _, file := range append(files, filepath.Join(root, "go.mod"), filepath.Join(root, "go.sum")) {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(file)), data, 0o600))
	}
	goTool = func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	goTool("mod", "edit", "-module=example.com/outside", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	return dir, goTool
}

func TestAnotherModuleTestsItsProviderAndCompilesNoCloudSDK(t *testing.T) {
	dir, goTool := anotherModule(t, "providers/adapter/example_test.go")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mine_test.go"), []byte(outsideTest), 0o600))

	const sdk = `^(github.com/(aws|gophercloud|atlassian)|google.golang.org/api|cloud.google.com|k8s.io/autoscaler)/`
	compiled := strings.Fields(goTool("list", "-deps", "-test", "."))
	require.Contains(t, compiled, module+"/sim/simtest")
	for _, name := range compiled {
		assert.NotRegexp(t, sdk, name)
	}
	assert.Contains(t, goTool("test", "-v", "-vet=off", "-ldflags=-s", "."), "--- PASS: TestMine/clusterapi-delete-twice")
}

func TestAnotherModuleRunsTheExamples(t *testing.T) {
	fixture.Slow(t)
	_, goTool := anotherModule(t, "examples/*_test.go")
	out := goTool("test", "-v", "-vet=off", "-ldflags=-s", "-timeout=2m", ".")
	for _, name := range []string{"TestNewNodesTurnReady", "TestAnInvariantWithAMemory", "TestAnHTMLReport"} {
		assert.Contains(t, out, "--- PASS: "+name)
	}
}
