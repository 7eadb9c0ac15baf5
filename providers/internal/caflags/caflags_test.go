package caflags_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	_ "github.com/simrun/simrun/providers/fake/builtin" // The clouds that a scenario can name.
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

func TestAFlagThatNoPolicyCanExpressIsWarnedOf(t *testing.T) {
	for arg, warned := range map[string]bool{
		"--max-nodes-total=2": false, "--cores-total=0:59": false, "--min-replica-count=5": false,
		"--force-ds": true, "--force-ds=false": false, "--capacity-quotas-enabled=true": true,
		"--max-nodes-per-scaleup=2": true, "--max-nodes-per-scaleup=500": false,
		"--startup-taint=dedicated": true, "--startup-taint=other": false, "--startup-taint-prefix=dedi": true,
		"--gpu-total=t4:0:4": false, "--gpu-total=a100:0:4": true,
	} {
		sc := scenario("aws", arg)
		sc.Groups[0].Taints = []scenarios.Taint{{Key: "dedicated", Effect: "NoSchedule"}}
		sc.Groups[0].Labels = map[string]string{"k8s.amazonaws.com/accelerator": "t4"}
		f, err := caflags.Parse(sc)
		require.NoError(t, err)
		assert.Equal(t, warned, len(f.Warnings) == 1, arg)
	}
}

func policyWith(t *testing.T, args ...string) autoscaler.Policy {
	sc := scenario("aws", args...)
	f, err := caflags.Parse(sc)
	require.NoError(t, err)
	return f.Policy(sc.Groups[0])
}

func TestFlagsThatChangeAPromiseReachThePolicy(t *testing.T) {
	usual, four := policyWith(t), resolved(scenarios.Workload{Replicas: 4})
	assert.Empty(t, usual.Limits)
	assert.False(t, usual.Unevictable(four))
	assert.True(t, policyWith(t, "--min-replica-count=5").Unevictable(four))
	assert.False(t, policyWith(t, "--min-replica-count=4").Unevictable(four))
	assert.False(
		t,
		policyWith(t, "--min-replica-count=5", "--skip-nodes-with-custom-controller-pods=false").Unevictable(four),
	)
	assert.True(t, policyWith(t, "--max-drain-parallelism=0").Unevictable(four))
	assert.False(t, policyWith(t, "--allowed-scheduler-names=volcano").Covers(four))
	assert.True(t, usual.Halts(4, 8))
	assert.False(t, usual.Halts(3, 4))
	assert.False(t, policyWith(t, "--max-total-unready-percentage=60").Halts(4, 8))
	assert.Equal(t, 3*time.Hour, policyWith(t, "--max-node-group-backoff-duration=3h").Backoff)
	assert.Greater(t, policyWith(t, "--unremovable-node-recheck-timeout=2h").ScaleDownDelay, 2*time.Hour)
	assert.Greater(t, policyWith(t, "--drain-priority-config=1000:3600,0:3600").MarkGrace, 2*time.Hour)
	assert.True(t, policyWith(t, "--force-delete-failed-nodes").ForcesOutFailed)
	delayed := resolved(
		scenarios.Workload{Annotations: map[string]string{"cluster-autoscaler.kubernetes.io/pod-scale-up-delay": "2h"}},
	)
	assert.Equal(t, 2*time.Hour, usual.PodDelay(delayed))
}

func TestLimitsCountAsClusterAutoscalerDoes(t *testing.T) {
	limits := policyWith(
		t,
		"--max-nodes-total=9",
		"--cores-total=8:64",
		"--memory-total=0:100",
		"--gpu-total=t4:1:4",
	).Limits
	node := autoscaler.NodeSize{
		CPU: 3920, Memory: 3 << 29, GPUs: 2, Labels: map[string]string{"k8s.amazonaws.com/accelerator": "t4"},
	}
	counted := map[string]float64{}
	for _, limit := range limits {
		counted[limit.Unit] = limit.PerNode(node)
	}
	assert.Equal(t, map[string]float64{"nodes": 1, "cores": 4, "GiB": 1.5, "t4 GPUs": 2}, counted)
	assert.Zero(t, limits[3].PerNode(autoscaler.NodeSize{GPUs: 2}))
}

func TestAnAnnotationThatAStepGivesAGroupOverridesAFlag(t *testing.T) {
	sc := scenario("clusterapi")
	merge := `{"metadata": {"annotations": {"cluster.x-k8s.io/autoscaling-options-scaledownunneededtime": "5h"}}}`
	sc.Timeline = append(sc.Timeline, scenarios.Step{Patch: &scenarios.Patch{
		Nodes: scenarios.Nodes{Group: sc.Groups[0].Name}, Object: scenarios.ObjectGroup, Merge: []byte(merge),
	}})
	f, err := caflags.Parse(sc)
	require.NoError(t, err)
	assert.Greater(t, f.Policy(sc.Groups[0]).ScaleDownDelay, 5*time.Hour)
	assert.Less(t, f.Policy(*sc.Timeline[0].CreateGroup).ScaleDownDelay, time.Hour)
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
		[]bool{p.Covers(resolved(scenarios.Workload{})), p.Covers(resolved(scenarios.Workload{Priority: -1}))},
	)
	assert.True(t, p.Expendable(resolved(scenarios.Workload{Priority: -1})))
}

func resolved(w scenarios.Workload) *manifest.Workload {
	return manifest.Resolve(&scenarios.Scenario{Workloads: []scenarios.Workload{w}}, nodeshape.Naming{}).Workloads[0]
}

func TestPodsThatAnEvictionWouldHurtKeepTheirNodes(t *testing.T) {
	usual, scratch := policyWith(t), resolved(scenarios.Workload{LocalStorage: true})
	assert.True(t, usual.PodOptedOut(scratch))
	assert.False(t, policyWith(t, "--skip-nodes-with-local-storage=false").Unevictable(scratch))
	for key, value := range map[string]string{"safe-to-evict": "true", "safe-to-evict-local-volumes": "a,scratch"} {
		scratch.Template.Annotations = map[string]string{"cluster-autoscaler.kubernetes.io/" + key: value}
		assert.False(t, usual.Unevictable(scratch), key)
	}

	system := scenarios.Workload{Namespace: "kube-system"}
	assert.True(t, usual.Unevictable(resolved(system)))
	assert.False(t, usual.PodOptedOut(resolved(system)), "newer versions evict them after an hour")
	assert.False(t, policyWith(t, "--skip-nodes-with-system-pods=false").Unevictable(resolved(system)))
	system.MaxUnavailable = &scenarios.Amount{Value: 1}
	assert.False(t, usual.Unevictable(resolved(system)))

	assert.True(t, usual.PodOptedOut(&manifest.Workload{Kind: manifest.Bare}))
}
