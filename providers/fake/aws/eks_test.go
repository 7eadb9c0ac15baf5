package aws_test

import (
	"net/http"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/aws/client"
	"github.com/aws/aws-sdk-go/service/eks"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/scenarios"
)

func managed(sc *scenarios.Scenario) {
	g := &sc.Groups[0]
	g.CloudTags = map[string]string{"eks:cluster-name": "prod", "eks:nodegroup-name": "batch"}
	g.Labels, g.Template = map[string]string{"team": "data"}, &scenarios.Template{}
	g.Taints = []scenarios.Taint{{Key: "k", Value: "v", Effect: "PreferNoSchedule"}}
}

func TestEKSTellsWhatNoTagDoes(t *testing.T) {
	a := newAccount(t, managed)
	require.Len(t, a.describe().Tags, 4, "two for discovery and two of EKS's")
	service := eks.New(a.session, &sdk.Config{HTTPClient: &http.Client{Transport: a.Bench}, MaxRetries: new(0)})
	describe := func(name string) (*eks.DescribeNodegroupOutput, error) {
		return service.DescribeNodegroup(&eks.DescribeNodegroupInput{ClusterName: new("prod"), NodegroupName: &name})
	}
	out, err := describe("batch")
	require.NoError(t, err)
	n := out.Nodegroup
	require.Equal(t, []string{"data", eks.CapacityTypesOnDemand, eks.TaintEffectPreferNoSchedule},
		[]string{*n.Labels["team"], *n.CapacityType, *n.Taints[0].Effect})
	require.Equal(t, "batch", a.workers.Servers[0].Node.Labels["eks.amazonaws.com/nodegroup"])
	_, err = describe("other")
	requireCode(t, err, http.StatusNotFound, eks.ErrCodeResourceNotFoundException)
	a.Fail(scenarios.APIFault{Op: "aws.DescribeNodegroup", Effect: scenarios.EffectThrottle})
	_, err = describe("batch")
	requireCode(t, err, http.StatusTooManyRequests, "TooManyRequestsException")
}

func TestEKSDrainsANodeForAQuarterOfAnHourAtMost(t *testing.T) {
	a := newAccount(t, func(sc *scenarios.Scenario) {
		managed(sc)
		sc.Workloads = []scenarios.Workload{{Name: "web", Replicas: 3, CPU: 3000, MinAvailable: &scenarios.Amount{Value: 3}}}
	})
	require.NoError(t, a.terminate("workers-0", true))
	a.Wait(14 * time.Minute)
	require.Equal(t, "Terminating:Wait", a.states()["workers-0"])
	require.True(t, a.World.Server("workers-0").State.Cordoned)
	a.Wait(2 * time.Minute)
	require.Len(t, a.states(), 2)
}

func TestWeightsCountTowardsTheDesiredCapacity(t *testing.T) {
	a := newAccount(t, func(sc *scenarios.Scenario) {
		sc.Groups[0].Size = 4
		sc.Groups[0].MixedInstances = []scenarios.InstanceOverride{
			{InstanceType: "large", Weight: 2},
			{InstanceType: "small", Weight: 1},
		}
	})
	g := a.describe()
	require.Nil(t, g.LaunchTemplate)
	require.Equal(t, "2", *g.MixedInstancesPolicy.LaunchTemplate.Overrides[0].WeightedCapacity)
	a.Wait(time.Minute)
	require.Equal(t, []int{4, 3, 5}, []int{a.workers.Target, a.workers.Count.Live, a.workers.Capacity})
	require.NoError(t, a.terminate("workers-0", true))
	a.Wait(time.Minute)
	require.Equal(
		t,
		[]int{2, 1, 2},
		[]int{a.workers.Target, a.workers.Count.Live, a.workers.Capacity},
		"the small one is spare",
	)
	require.NoError(t, a.setDesired(1))
	a.Wait(time.Minute)
	require.Equal(t, 1, a.workers.Count.Live, "it never goes below the desired capacity")
}

func TestASuspendedProcessDoesNotRun(t *testing.T) {
	for process, c := range map[string]struct{ desired, live int }{"Launch": {5, 3}, "Terminate": {1, 3}, "AZRebalance": {5, 5}} {
		a := newAccount(t, func(sc *scenarios.Scenario) { sc.Groups[0].SuspendedProcesses = []string{process} })
		require.Equal(t, process, *a.describe().SuspendedProcesses[0].ProcessName)
		require.NoError(t, a.setDesired(int64(c.desired)))
		a.Wait(10 * time.Minute)
		require.Len(t, a.states(), c.live, process)
	}
}

func TestAFaultCanSpareARateOrAShareOfTheRequests(t *testing.T) {
	failures := func(fault scenarios.APIFault) (failed int) {
		a := newAccount(t, func(sc *scenarios.Scenario) { sc.API.Latency = new(time.Duration(0)) })
		a.asg.Retryer, fault.Op, fault.Effect = client.NoOpRetryer{}, "*", scenarios.EffectThrottle
		a.Fail(fault)
		for range 200 {
			if a.setDesired(3) != nil {
				failed++
			}
			a.Wait(time.Second)
		}
		return failed
	}
	require.Equal(t, 200-10-99, failures(scenarios.APIFault{Rate: 0.5, Burst: 10}))
	require.InDelta(t, 50, failures(scenarios.APIFault{Share: 0.25}), 15)
}
