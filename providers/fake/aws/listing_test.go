package aws_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go/service/autoscaling"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestARebalanceLaunchesBeforeItTerminates(t *testing.T) {
	for rebalances, launched := range map[string]int{"false": 2, "true": 3} {
		a := newAccount(t, func(sc *scenarios.Scenario) {
			sc.Model = map[string]string{"aws.rebalance": rebalances}
			sc.Groups[0].Size, sc.Groups[0].Zones = 2, []string{"a", "b"}
		})
		end := a.Begin(world.Fault{Kind: world.Stockout, Zone: "b", Reason: scenarios.Capacity})
		require.NoError(t, a.setDesired(4))
		a.Wait(5 * time.Minute)
		end()
		a.Wait(10 * time.Second)
		require.Equal(t, []int{launched, 0}, []int{a.workers.Count.Launched, a.workers.Count.Removed})
		a.Wait(5 * time.Minute)
		require.Equal(t, []int{launched, 4}, []int{a.workers.Count.Launched, a.workers.Count.Live})
	}
}

func TestMoreThanFiftyNamesNeedMaxRecords(t *testing.T) {
	a := newAccount(t, nil)
	input := &autoscaling.DescribeAutoScalingGroupsInput{}
	for n := range 51 {
		input.AutoScalingGroupNames = append(input.AutoScalingGroupNames, new("g"+strconv.Itoa(n)))
	}
	_, err := a.asg.DescribeAutoScalingGroups(input)
	requireCode(t, err, 400, "ValidationError")
	_, err = a.asg.DescribeAutoScalingGroups(input.SetMaxRecords(100))
	require.NoError(t, err)
}

func TestUnfinishedActivitiesAreListedFirst(t *testing.T) {
	a := newAccount(t, nil)
	a.Begin(world.Fault{Kind: world.Hold, Groups: a.World.Groups})
	require.NoError(t, a.terminate("workers-0", false))
	a.Wait(5 * time.Minute)
	out, err := a.asg.DescribeScalingActivities(&autoscaling.DescribeScalingActivitiesInput{})
	require.NoError(t, err)
	held, replaced := out.Activities[0], out.Activities[1]
	require.Equal(t, []string{"InProgress", "Successful"}, []string{*held.StatusCode, *replaced.StatusCode})
	require.True(t, held.StartTime.Before(*replaced.StartTime))
}
