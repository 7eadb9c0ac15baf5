//go:build linux && (amd64 || arm64)

package binary_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/binary"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// lookalike builds a program with cluster-autoscaler's module path and one provider. It logs a
// version, and refuses its flags.
func lookalike(t *testing.T, env []string, flags ...string) string {
	t.Helper()
	return buildModule(t, map[string]string{
		"go.mod":                    "module k8s.io/autoscaler/cluster-autoscaler\ngo 1.26\n",
		"cloudprovider/magnum/m.go": "package magnum\n//go:noinline\nfunc BuildMagnum() { println(`I0101 00:00:00.000000 1 main.go:1] Cluster Autoscaler 1.30.2`) }\n",
		"main.go": `package main
			import ("syscall"; "k8s.io/autoscaler/cluster-autoscaler/cloudprovider/magnum")
			func main() { magnum.BuildMagnum(); println("unknown flag: --newer"); syscall.Exit(2) }`,
	}, env, flags...)
}

func buildModule(t *testing.T, files map[string]string, env []string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	build := exec.Command("go", append([]string{"build", "-o", "program"}, flags...)...)
	build.Dir, build.Env = dir, append(os.Environ(), env...)
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(dir, "program")
}

func open(t testing.TB, path string) *binary.Binary {
	t.Helper()
	program, err := binary.Open(path, binary.Options{})
	require.NoError(t, err)
	return program
}

func small(t *testing.T, cloud, rest string) *scenarios.Scenario {
	return fixture.Scenario(
		t,
		"cloud: "+cloud+"\nduration: 10m\ngroups: [{name: workers, size: 2, min: 1, max: 5}]\n"+rest,
	)
}

func TestOpenRefuses(t *testing.T) {
	script := filepath.Join(t.TempDir(), "run.sh")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\nexec ./cluster-autoscaler\n"), 0o700))
	plain := lookalike(t, nil)
	require.NoError(t, os.Chmod(plain, 0o600))
	other := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	for path, want := range map[string]string{
		"missing":   "no such file",
		t.TempDir(): "is not a file",
		script:      "is not a Go binary",
		plain:       "chmod +x",
		lookalike(t, []string{"GOARCH=" + other}): "is built for linux/" + other,
	} {
		_, err := binary.Open(path, binary.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestWhereTheVersionComesFrom(t *testing.T) {
	stamped := lookalike(
		t,
		nil,
		"-ldflags=-s -X k8s.io/autoscaler/cluster-autoscaler/version.ClusterAutoscalerVersion=1.35.0",
	)
	assert.Equal(t, scenarios.KindClusterAutoscaler, open(t, stamped).Kind())
	assert.Equal(t, "1.35.0", open(t, stamped).Version())

	told, err := binary.Open(stamped, binary.Options{Version: "v1.34.1"})
	require.NoError(t, err)
	assert.Equal(t, "1.34.1", told.Version())
	_, err = binary.Open(stamped, binary.Options{Version: "latest"})
	assert.ErrorContains(t, err, "not a version")

	unstamped := open(t, lookalike(t, nil))
	assert.Empty(t, unstamped.Version())
	assert.Equal(t, "1.30.2", run(t, unstamped, small(t, "magnum", "")).Autoscaler.Version)
}

func TestRefusedFlagsAreNoFinding(t *testing.T) {
	result := run(t, open(t, lookalike(t, nil)), small(t, "magnum", "autoscaler: {args: [--newer]}"))
	assert.Equal(t, sim.Error, result.Status)
	assert.Contains(t, result.Reason, "exit status 2: unknown flag: --newer")
	assert.Empty(t, result.Violations)
}

func TestFlagsPastedFromADeployment(t *testing.T) {
	plan, err := autoscaler.PlanFor(open(t, lookalike(t, nil)), small(t, "magnum", `
autoscaler:
  args: [./cluster-autoscaler, --cloud-provider=magnum, --cloud-config, /config/cloud-config, --cluster-name=prod,
    --kubeconfig=/etc/prod, --v=4, --leader-elect, --expander=least-waste]`))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"--v=4",
		"--leader-elect",
		"--expander=least-waste",
		"--node-group-auto-discovery=magnum:role=worker",
		"--cloud-provider=magnum",
		"--kubeconfig=/proc/self/cwd/kubeconfig",
		"--cluster-name=simrun",
		"--cloud-config=/proc/self/cwd/cloud.conf",
	}, plan.Identity.Args)
}

func TestSkipsWhatIsNotForIt(t *testing.T) {
	program := open(t, lookalike(t, nil))
	for want, sc := range map[string]*scenarios.Scenario{
		"built without the gce provider; it has magnum": small(t, "gce", ""),
		"a call step":               small(t, "magnum", "timeline: [{at: 1m, call: {increaseSize: 1}}]"),
		"loop: false":               small(t, "magnum", "autoscaler: {loop: false}"),
		"its defects are":           small(t, "magnum", "autoscaler: {defects: [magnum-empty-id]}"),
		"without an autoscaler":     small(t, "magnum", "autoscaler: {kind: none}"),
		"its args are Escalator's":  small(t, "aws", "autoscaler: {kind: escalator, args: [--drymode]}"),
		"its config is Escalator's": small(t, "aws", "autoscaler: {kind: escalator, config: {node_groups: [{name: workers}]}}"),
	} {
		_, err := autoscaler.PlanFor(program, sc)
		var skip *autoscaler.Skip
		require.ErrorAs(t, err, &skip, want)
		assert.Contains(t, skip.Reason, want)
	}
}

func TestOurGroupLabelDoesNotDefeatBalancing(t *testing.T) {
	const ignore = "--balancing-ignore-label=simrun/group"
	program := open(t, lookalike(t, nil))
	for args, want := range map[string]bool{"--balance-similar-node-groups": true, "--balance-similar-node-groups, --balancing-label=team": false} {
		plan, err := autoscaler.PlanFor(program, small(t, "magnum", "autoscaler: {args: ["+args+"]}"))
		require.NoError(t, err)
		assert.Equal(t, want, slices.Contains(plan.Identity.Args, ignore), args)
	}
}
