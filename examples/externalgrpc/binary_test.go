//go:build linux && (amd64 || arm64)

package externalgrpc_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/providers/binary"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/simtest"
)

func open(t *testing.T, path, name string) *binary.Binary {
	program, err := binary.Open(path, binary.Options{Name: name})
	require.NoError(t, err)
	return program
}

func build(t *testing.T, folder, name string) *binary.Binary {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	path := filepath.Join(t.TempDir(), name)
	out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", path, folder).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return open(t, path, name)
}

func TestOnClusterAutoscaler(t *testing.T) {
	path, _, _ := strings.Cut(os.Getenv("SIMRUN_CLUSTER_AUTOSCALER"), ":") // the first, if several are listed
	if path == "" {
		t.Skip("set SIMRUN_CLUSTER_AUTOSCALER to a build of cluster-autoscaler")
	}
	simtest.Run(t, binary.Together(open(t, path, ""), build(t, "./cmd/acme-provider", "provider")), "scenarios")
}

func TestTheServerRunsAlongsideItsCallerAndRepeats(t *testing.T) {
	both := binary.Together(build(t, "./testdata/caller", "autoscaler"), build(t, "./cmd/acme-provider", "provider"))
	sc := simtest.Parse(t, `
cloud: acme
duration: 5m
groups: [{name: a, size: 1, max: 3}]
workloads: [{name: web, replicas: 2, cpu: 3}]
autoscaler: {kind: command}
alongside: [{name: provider, kind: command, ports: [8086]}]
assert: [finally: workloads.web.ready == 2]
`)
	first := sim.Run(t.Context(), t, sc, both, sim.Options{})
	require.Equal(t, sim.Passed, first.Status, first.Reason)
	assert.Equal(t, first.TraceHash, sim.Run(t.Context(), t, sc, both, sim.Options{}).TraceHash)
}
