package aws_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go/service/autoscaling"
	"github.com/aws/aws-sdk-go/service/ec2"
	"github.com/aws/aws-sdk-go/service/sts"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func (a *account) fleet(n int64, token *string) *ec2.CreateFleetOutput {
	out, err := a.tryFleet(n, token)
	require.NoError(a.t, err)
	return out
}

func (a *account) tryFleet(n int64, token *string) (*ec2.CreateFleetOutput, error) {
	return a.ec2.CreateFleet(&ec2.CreateFleetInput{
		Type: new("instant"), ClientToken: token, OnDemandOptions: &ec2.OnDemandOptionsRequest{MinTargetCapacity: &n},
		TargetCapacitySpecification: &ec2.TargetCapacitySpecificationRequest{TotalTargetCapacity: &n},
		LaunchTemplateConfigs: []*ec2.FleetLaunchTemplateConfigRequest{{
			Overrides: []*ec2.FleetLaunchTemplateOverridesRequest{{SubnetId: a.describe().VPCZoneIdentifier}},
		}},
	})
}

func (a *account) attach(ids []*string) error {
	_, err := a.asg.AttachInstances(
		&autoscaling.AttachInstancesInput{AutoScalingGroupName: new("workers"), InstanceIds: ids},
	)
	return err
}

func (a *account) status(ids []*string) (string, error) {
	out, err := a.ec2.DescribeInstanceStatus(
		&ec2.DescribeInstanceStatusInput{InstanceIds: ids, IncludeAllInstances: new(true)},
	)
	if err != nil {
		return "", err
	}
	return *out.InstanceStatuses[0].InstanceState.Name, nil
}

func TestAFleetIsAttachedOnceItRuns(t *testing.T) {
	a := newAccount(t, nil)
	ids := a.fleet(8, nil).Instances[0].InstanceIds
	require.Equal(t, 8, a.workers.Count.Outside)
	state, err := a.status(ids)
	require.NoError(t, err)
	require.Equal(t, "pending", state)
	requireCode(t, a.attach(ids[:1]), 400, "ValidationError")

	a.Wait(30 * time.Second)
	require.ErrorContains(t, a.attach(ids), "max-size=10")
	require.NoError(t, a.attach(ids[:7]))
	require.ErrorContains(t, a.attach(ids[:1]), "already part of")
	_, err = a.ec2.TerminateInstances(&ec2.TerminateInstancesInput{InstanceIds: ids[7:]})
	require.NoError(t, err)
	a.Wait(5 * time.Minute)
	require.Equal(
		t,
		world.Count{Servers: 10, Live: 10, Ready: 10, Schedulable: 10, Nodes: 10, Launched: 8, Removed: 1},
		a.workers.Count,
	)
	state, _ = a.status(ids[7:])
	require.Equal(t, "terminated", state)
}

func TestAFleetIsAllOrNoneAndFailsUnderStatus200(t *testing.T) {
	a := newAccount(t, nil)
	a.Begin(world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity, Allow: 1})
	out := a.fleet(2, nil)
	require.Empty(t, out.Instances)
	require.Equal(t, "InsufficientInstanceCapacity", *out.Errors[0].ErrorCode)
	require.NotEmpty(t, *out.Errors[0].ErrorMessage)
}

func TestALostAnswerReplaysAFleetUnlessItHasAToken(t *testing.T) {
	for token, outside := range map[*string]int{nil: 4, new("once"): 2} {
		a := newAccount(t, nil)
		a.Fail(scenarios.APIFault{Op: "aws.CreateFleet", Effect: scenarios.EffectLostReply, Count: 1})
		a.fleet(2, token)
		require.Equal(t, outside, a.workers.Count.Outside)
	}
}

func TestTooManyFleetsEndTheRun(t *testing.T) {
	a := newAccount(t, nil)
	a.fleet(catalog.MaxNodes/2, nil)
	_, err := a.tryFleet(catalog.MaxNodes/2, nil)
	require.Error(t, err)
	require.ErrorIs(t, a.Gateway.Err(), cloud.ErrTooLarge)
	require.Equal(t, catalog.MaxNodes/2, a.workers.Count.Outside)
}

func TestEC2Refusals(t *testing.T) {
	a := newAccount(t, func(sc *scenarios.Scenario) { sc.Model["aws.fleetVisibleAfter"] = "3s" })
	ids := a.fleet(101, nil).Instances[0].InstanceIds
	_, err := a.status(ids[:1])
	requireCode(t, err, 400, "InvalidInstanceID.NotFound")
	a.Wait(3 * time.Second)
	_, err = a.status(ids[:100])
	require.NoError(t, err)
	_, err = a.status(ids)
	requireCode(t, err, 400, "InvalidRequest")
	require.ErrorContains(t, a.attach(ids[:21]), "between 1 and 20")
	a.Fail(scenarios.APIFault{Op: "*", Effect: scenarios.EffectThrottle})
	_, err = a.status(ids[:1])
	requireCode(t, err, 503, "RequestLimitExceeded")
}

func TestWhatAutoscalersLookUp(t *testing.T) {
	a := newAccount(t, nil)
	instances, err := a.ec2.DescribeInstances(
		&ec2.DescribeInstancesInput{InstanceIds: []*string{&a.workers.Servers[0].ID}},
	)
	require.NoError(t, err)
	require.Equal(t, wellknown.Epoch.Add(-time.Hour), *instances.Reservations[0].Instances[0].LaunchTime)

	versions, err := a.ec2.DescribeLaunchTemplateVersions(
		&ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: a.describe().LaunchTemplate.LaunchTemplateName},
	)
	require.NoError(t, err)
	require.Equal(t, "m5.xlarge", *versions.LaunchTemplateVersions[0].LaunchTemplateData.InstanceType)

	configurations, err := a.asg.DescribeLaunchConfigurations(nil)
	require.NoError(t, err)
	require.Empty(t, configurations.LaunchConfigurations)

	role, err := sts.New(a.session).
		AssumeRole(&sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::000000000000:role/x"), RoleSessionName: new("test")})
	require.NoError(t, err)
	require.WithinDuration(t, wellknown.Epoch.Add(time.Hour), *role.Credentials.Expiration, time.Second)
}
