package caflags_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/scenarios"
)

const poolURL = "https://www.googleapis.com/compute/v1/projects/simrun/zones/us-central1-b/instanceGroups/pool-b"

// scenario has a managed group, a bystander, and a managed group that the timeline creates.
func scenario(cloud string, args ...string) *scenarios.Scenario {
	return &scenarios.Scenario{
		Cloud: cloud,
		Groups: []scenarios.Group{
			{Name: "pool-b", Min: 1, Max: 5, CPU: 4000, Zones: []string{"b"}, Managed: true},
			{Name: "bystander", Max: 5, CPU: 4000, Zones: []string{"a"}},
		},
		Timeline: []scenarios.Step{
			{CreateGroup: &scenarios.Group{Name: "pool-c", Max: 5, CPU: 4000, Zones: []string{"c"}, Managed: true}},
		},
		Autoscaler: scenarios.Autoscaler{Args: args},
	}
}

func TestReadsEverySpelling(t *testing.T) {
	f, err := caflags.Parse(scenario(
		"aws",
		"./cluster-autoscaler",
		"--scan-interval",
		"5s",
		"-v=4",
		"--regional",
		"-scan-interval=1m",
		"--expendable-pods-priority-cutoff",
		"-10",
		"--scale-down-enabled=false",
		"--new-thing",
		"--nodes",
		"1:3:pool-b",
	))
	require.NoError(t, err)
	assert.Equal(
		t,
		[]string{"--scan-interval=5s", "--v=4", "--regional", "--scan-interval=1m", "--expendable-pods-priority-cutoff=-10",
			"--scale-down-enabled=false", "--new-thing", "--nodes=1:3:pool-b"},
		f.Args(),
	)
	assert.Equal(t, time.Minute, f.ScanInterval)
	assert.False(t, f.ScaleDownEnabled)
	assert.Empty(t, f.GroupArgs())
}

func TestRefusesBadFlags(t *testing.T) {
	for _, tc := range []struct {
		cloud string
		args  []string
		want  string
	}{
		{"aws", []string{"-v=1", "--scan-interval=10"}, `autoscaler.args[1]: --scan-interval: "10" is not a duration`},
		{"aws", []string{"--scan-interval=0s"}, "too short"},
		{"aws", []string{"--scan-interval"}, "needs a value"},
		{"aws", []string{"--scan-interval 10s"}, "is one argument"},
		{"aws", []string{"--scale-down-enabled", "false"}, "autoscaler.args[1]: \"false\" is not read as the value of --scale-down-enabled"},
		{"aws", []string{"--scale-down-utilization-threshold=NaN"}, "from 0 to 1"},
		{"aws", []string{"--cloud-provider=gce"}, "cloud is aws"},
		{"aws", []string{"--nodes=3:1:pool-b"}, "minimum 3 is above"},
		{"aws", []string{"--nodes=1:3:pool"}, `no group "pool"`},
		{"aws", []string{"--nodes=1:3:bystander"}, "managed: false"},
		{"aws", []string{"--nodes=1:3:pool-b", "--nodes=1:4:pool-b"}, "named twice"},
		{"aws", []string{"--node-group-auto-discovery=mig:namePrefix=a"}, "asg:tag="},
		{"gce", []string{"--nodes=1:3:pool-b"}, "not the URL"},
		{"gce", []string{"--nodes=1:3:https://www.googleapis.com/compute/v1/projects/p/zones/z/instanceGroups/pool-b"}, "write 1:3:" + poolURL},
		{"gce", []string{"--node-group-auto-discovery=mig:namePrefix=pool"}, "takes namePrefix, max"},
		{"gce", []string{"--node-group-auto-discovery=mig:namePrefix=by,max=3"}, "managed: false"},
		{"magnum", []string{"--nodes=1:3:pool-b", "--node-group-auto-discovery=magnum:role=worker"}, "not both"},
		{"clusterapi", []string{"--node-group-auto-discovery=clusterapi:namespace"}, "KEY=VALUE"},
	} {
		_, err := caflags.Parse(scenario(tc.cloud, tc.args...))
		var misconfigured *autoscaler.Misconfigured
		require.ErrorAs(t, err, &misconfigured, "%q", tc.args)
		assert.ErrorContains(t, err, tc.want)
	}
}

func TestWhichGroupsAreManaged(t *testing.T) {
	const discover = "--node-group-auto-discovery="
	first, both := []string{"pool-b"}, []string{"pool-b", "pool-c"}
	for _, tc := range []struct {
		cloud, arg string
		added      []string
		managed    []string
		bounds     *autoscaler.Bounds
	}{
		{"aws", "-v=1", []string{"--nodes=1:5:pool-b"}, first, &autoscaler.Bounds{Min: 1, Max: 5}},
		{"aws", discover + "asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/simrun=owned", nil, both, nil},
		{"aws", discover + "asg:tag=k8s.io/cluster-autoscaler/prod", nil, nil, nil},
		{"gce", "-v=1", []string{"--nodes=1:5:" + poolURL}, first, &autoscaler.Bounds{Min: 1, Max: 5}},
		{"gce", discover + "mig:namePrefix=pool-,min=2,max=6", nil, both, &autoscaler.Bounds{Min: 2, Max: 6}},
		{"gce", discover + "mig:namePrefix=pool-b,max=6", nil, nil, nil},
		{"magnum", discover + "magnum:role=gpu,worker", nil, both, nil},
		{"clusterapi", "-v=1", nil, both, nil},
		{"clusterapi", discover + "clusterapi:clusterName=simrun", nil, both, nil},
		{"clusterapi", discover + "clusterapi:namespace=prod", nil, nil, nil},
	} {
		sc := scenario(tc.cloud, tc.arg)
		f, err := caflags.Parse(sc)
		require.NoError(t, err, tc.arg)
		var managed []string
		for _, g := range sc.AllGroups() {
			if !f.Policy(g).Unmanaged {
				managed = append(managed, g.Name)
			}
		}
		assert.Equal(t, tc.managed, managed, tc.arg)
		assert.Equal(t, tc.added, f.GroupArgs(), tc.arg)
		assert.Equal(t, tc.bounds, f.Policy(sc.Groups[0]).Bounds, tc.arg)
		assert.Equal(t, tc.managed == nil, len(f.Warnings) == 1, "finding nothing, and only that, is warned of: %s", tc.arg)
	}
}

func TestOnlyACapThatCanBindIsWarnedOf(t *testing.T) {
	for arg, binds := range map[string]bool{
		"--max-nodes-total=15": false, "--max-nodes-total=14": true,
		"--cores-total=0:60": false, "--cores-total=0:59": true,
	} {
		f, err := caflags.Parse(scenario("aws", arg))
		require.NoError(t, err)
		assert.Equal(t, binds, len(f.Warnings) == 1, arg)
	}
}

func TestThePolicyFollowsPodsAndTags(t *testing.T) {
	sc := scenario("aws", "--expendable-pods-priority-cutoff=0", "--node-group-auto-discovery=asg:tag=team=shop")
	const option = "k8s.io/cluster-autoscaler/node-template/autoscaling-options/"
	sc.Groups[0].CloudTags = map[string]string{
		"team":                                   "shop",
		option + "scaledownunneededtime":         "5h",
		option + "scaledownutilizationthreshold": "0.05",
	}
	f, err := caflags.Parse(sc)
	require.NoError(t, err)
	assert.True(t, f.Policy(*sc.Timeline[0].CreateGroup).Unmanaged)
	p := f.Policy(sc.Groups[0])
	assert.False(t, p.Unmanaged)
	assert.Greater(t, p.ScaleDownDelay, 5*time.Hour)
	assert.Equal(t, 0.05, p.ScaleDownBelow)
	assert.Equal(
		t,
		[]bool{true, false},
		[]bool{p.Covers(scenarios.Workload{}), p.Covers(scenarios.Workload{Priority: -1})},
	)
	assert.True(t, p.Expendable(scenarios.Workload{Priority: -1}))
}
