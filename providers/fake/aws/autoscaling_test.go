package aws_test

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go/service/autoscaling"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestAGroupIsDescribedAsItsNodesAre(t *testing.T) {
	a := newAccount(t, nil)
	g := a.describe()
	require.Equal(t, []int64{1, 3, 10}, []int64{*g.MinSize, *g.DesiredCapacity, *g.MaxSize})
	require.Equal(t, "us-east-1a", *g.AvailabilityZones[0])
	var listed, registered []string
	for n, i := range g.Instances {
		listed = append(listed, "aws:///"+*i.AvailabilityZone+"/"+*i.InstanceId)
		registered = append(registered, a.workers.Servers[n].Node.ProviderID)
	}
	require.ElementsMatch(t, registered, listed)
	require.True(t, a.workers.SeenBy(a.World.Programs[0]).Group.Ever)
}

func TestListingPagesAndFilters(t *testing.T) {
	a := newAccount(t, func(sc *scenarios.Scenario) {
		for n := range 60 {
			g := scenariofile.DefaultGroup("g"+strconv.Itoa(n), 0)
			g.Managed = n < 5
			sc.Groups = append(sc.Groups, g)
		}
	})
	pages := func(input *autoscaling.DescribeAutoScalingGroupsInput) (sizes []int) {
		require.NoError(
			t,
			a.asg.DescribeAutoScalingGroupsPages(input, func(page *autoscaling.DescribeAutoScalingGroupsOutput, _ bool) bool {
				sizes = append(sizes, len(page.AutoScalingGroups))
				return true
			}),
		)
		return sizes
	}
	filtered := func(name, value string) []int {
		return pages(
			&autoscaling.DescribeAutoScalingGroupsInput{
				Filters: []*autoscaling.Filter{{Name: &name, Values: []*string{&value}}},
			},
		)
	}
	require.Equal(t, []int{50, 11}, pages(&autoscaling.DescribeAutoScalingGroupsInput{}))
	require.Equal(t, []int{61}, pages(&autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: new(int64(100))}))
	require.Equal(
		t,
		[]int{1},
		pages(&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []*string{new("g7"), new("unknown")}}),
	)
	require.Equal(t, []int{6}, filtered("tag-key", "k8s.io/cluster-autoscaler/enabled"))
	require.Equal(t, []int{0}, filtered("tag:k8s.io/cluster-autoscaler/enabled", "false"))

	_, err := a.asg.CreateOrUpdateTags(
		&autoscaling.CreateOrUpdateTagsInput{
			Tags: []*autoscaling.Tag{{ResourceId: new("g9"), Key: new("team"), Value: new("<a>")}},
		},
	)
	require.NoError(t, err)
	require.Equal(t, []int{1}, filtered("tag:team", "<a>"))
}

func TestAnInstancePassesThroughItsLifecycleStates(t *testing.T) {
	a := newAccount(t, nil)
	require.NoError(t, a.setDesired(4))
	require.Len(t, a.states(), 3)
	a.Wait(5 * time.Second)
	require.Equal(t, "Pending", a.states()["workers-3"])
	a.Wait(25 * time.Second)
	require.Equal(t, "InService", a.states()["workers-3"])

	end := a.Begin(world.Fault{Kind: world.Hold, Groups: a.World.Groups})
	require.NoError(t, a.terminate("workers-3", true))
	a.Wait(time.Hour)
	require.Equal(t, "Terminating:Wait", a.states()["workers-3"])
	end()
	require.Equal(t, "Terminating", a.states()["workers-3"])
	a.Wait(30 * time.Second)
	require.Len(t, a.states(), 3)
}

func TestRefusals(t *testing.T) {
	a := newAccount(t, nil)
	requireCode(t, a.setDesired(11), 400, "ValidationError")
	requireCode(t, a.setDesired(0), 400, "ValidationError")
	require.NoError(t, a.terminate("workers-0", true))
	require.NoError(t, a.terminate("workers-1", true))
	requireCode(t, a.terminate("workers-2", true), 400, "ValidationError")
	a.Wait(time.Minute)
	requireCode(t, a.terminate("workers-0", false), 400, "ValidationError")
	require.Equal(t, 1, a.workers.Target)
}

func TestAHugeSizeEndsTheRun(t *testing.T) {
	a := newAccount(t, func(sc *scenarios.Scenario) { sc.Groups[0].Max = 2 * catalog.MaxNodes })
	requireCode(t, a.setDesired(2*catalog.MaxNodes+1), 400, "ValidationError")
	require.Error(t, a.setDesired(catalog.MaxNodes+1))
	require.ErrorIs(t, a.Gateway.Err(), cloud.ErrTooLarge)
	require.Equal(t, 3, a.workers.Target)
}

func TestALostAnswerReplaysATermination(t *testing.T) {
	for again, target := range map[string]int{"false": 2, "true": 1} {
		a := newAccount(t, func(sc *scenarios.Scenario) { sc.Model["aws.repeatTerminateDecrements"] = again })
		a.Fail(scenarios.APIFault{Op: "cloud.write", Effect: scenarios.EffectLostReply, Count: 1})
		require.NoError(t, a.terminate("workers-0", true))
		require.Equal(t, target, a.workers.Target)
	}
}

func TestFaultsHaveTheServicesOwnErrors(t *testing.T) {
	for effect, want := range map[string]struct {
		status int
		code   string
	}{"error": {500, "InternalFailure"}, "throttle": {400, "Throttling"}, "conflict": {400, "ScalingActivityInProgress"}} {
		a := newAccount(t, nil)
		a.Fail(scenarios.APIFault{Op: "*", Effect: effect})
		requireCode(t, a.setDesired(4), want.status, want.code)
		require.Equal(t, 3, a.workers.Target)
	}
}

func TestAFailedLaunchListsNothingAndIsRetried(t *testing.T) {
	a := newAccount(t, nil)
	end := a.Begin(world.Fault{Kind: world.Stockout, Groups: a.World.Groups, Reason: scenarios.Capacity, Allow: 1})
	require.NoError(t, a.setDesired(5))
	a.Wait(10 * time.Minute)
	require.Len(t, a.states(), 4)
	out, err := a.asg.DescribeScalingActivities(
		&autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: new("workers")},
	)
	require.NoError(t, err)
	require.Equal(t, "Failed", *out.Activities[0].StatusCode)
	require.True(t, out.Activities[0].StartTime.After(*out.Activities[1].StartTime))
	end()
	a.Wait(time.Minute)
	require.Len(t, a.states(), 5)
}

func TestTheGroupReplacesWhatDiesOrIsTerminatedWithoutADecrement(t *testing.T) {
	a := newAccount(t, nil)
	a.Do(func() { a.World.Destroy(a.World.Server("workers-0")); a.World.PowerOff(a.World.Server("workers-1")) })
	a.Wait(time.Minute)
	require.Equal(t, "InService", a.states()["workers-0"])
	require.NoError(t, a.terminate("workers-2", false))
	a.Wait(5 * time.Minute)
	require.Equal(t, []string{"workers-3", "workers-4", "workers-5"}, slices.Sorted(maps.Keys(a.states())))
}

func TestADetachedInstanceIsReplacedOnlyAtTheMinimum(t *testing.T) {
	a := newAccount(t, func(sc *scenarios.Scenario) { sc.Groups[0].Min = 2 })
	for _, step := range [][]string{{"workers-0", "workers-1", "workers-2"}, {"workers-1", "workers-2", "workers-3"}} {
		s := a.World.Server(step[0])
		a.Do(func() { a.Cloud.(cloud.Detacher).Detach(s) })
		a.Wait(5 * time.Minute)
		require.Equal(t, step[1:], slices.Sorted(maps.Keys(a.states())))
		requireCode(t, a.terminate(s.Name, true), http.StatusBadRequest, "ValidationError")
		require.True(t, s.State.Working)
	}
}

func TestTheTerminationPolicy(t *testing.T) {
	for _, c := range []struct {
		victim string
		zones  []string
		want   string
	}{
		{scenarios.Oldest, []string{"a"}, "workers-0"},
		{scenarios.Newest, []string{"a"}, "workers-3"},
		{scenarios.Newest, []string{"a", "b", "c"}, "workers-3"},
		// By then the older three have just begun another hour.
		{"", []string{"a"}, "workers-3"},
	} {
		a := newAccount(t, func(sc *scenarios.Scenario) {
			g := &sc.Groups[0]
			g.Size, g.Victim, g.Zones, g.Age = 4, c.victim, c.zones, time.Hour-3*time.Second
		})
		require.NoError(t, a.setDesired(3))
		a.Wait(10 * time.Second)
		require.Equal(t, "Terminating", a.states()[c.want], "%+v", c)
	}

	a := newAccount(t, func(sc *scenarios.Scenario) {
		sc.Groups[0].Zones, sc.Groups[0].Victim = []string{"a", "b"}, scenarios.Oldest
	})
	require.NoError(t, a.setDesired(1))
	a.Wait(time.Minute)
	require.Equal(t, map[string]string{"workers-2": "InService"}, a.states(), "the fullest zone comes first")
}

func TestAZoneOutageMovesInstancesAndRebalancingMovesThemBack(t *testing.T) {
	for rebalance, inA := range map[string]int{"false": 0, "true": 2} {
		a := newAccount(t, func(sc *scenarios.Scenario) {
			sc.Groups[0].Size, sc.Groups[0].Zones, sc.Model["aws.rebalance"] = 4, []string{"a", "b"}, rebalance
		})
		end := a.Begin(world.Fault{Kind: world.ZoneOutage, Zone: "a"})
		a.Wait(time.Hour)
		require.Equal(t, 4, a.workers.Count.Ready)
		end()
		a.Wait(time.Hour)
		require.Len(t, slices.DeleteFunc(a.workers.Live(), func(s *world.Server) bool { return s.Zone != "a" }), inA)
	}
}

func TestARefreshReplacesOneAtATime(t *testing.T) {
	a := newAccount(t, nil)
	least, done := 3, false
	a.World.Observe(func(*world.Change) { least = min(least, a.workers.Count.Ready) })
	a.Do(func() { a.Cloud.Rollout(a.workers, func() { done = true }) })
	a.Wait(time.Hour)
	require.True(t, done)
	require.Equal(t, 2, least)
	require.Equal(t, []string{"workers-3", "workers-4", "workers-5"}, slices.Sorted(maps.Keys(a.states())))
}

func TestAnOperatorsEdits(t *testing.T) {
	a := newAccount(t, nil)
	a.Do(func() { a.Cloud.Resize(a.workers, 3, 1, 2) })
	require.EqualValues(t, 2, *a.describe().DesiredCapacity, "new bounds move the desired capacity")
	a.Do(func() { a.Cloud.DeleteGroup(a.workers) })
	require.Equal(t, "Delete in progress", *a.describe().Status)
	requireCode(t, a.setDesired(2), 400, "ValidationError")
	a.Wait(time.Minute)
	out, err := a.asg.DescribeAutoScalingGroups(nil)
	require.NoError(t, err)
	require.Empty(t, out.AutoScalingGroups)
}

func TestAnUnknownActionIsNeverGuessedAt(t *testing.T) {
	a := newAccount(t, nil)
	_, err := a.asg.DescribePolicies(nil)
	require.ErrorContains(t, err, `no autoscaling action "DescribePolicies"`)
}
