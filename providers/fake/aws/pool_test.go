package aws_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/service/autoscaling"
	"github.com/aws/aws-sdk-go/service/ec2"
	"github.com/aws/aws-sdk-go/service/iam"
	"github.com/aws/aws-sdk-go/service/sqs"
	"github.com/aws/aws-sdk-go/service/ssm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func withPool(t *testing.T, more ...string) *account {
	return newAccount(t, func(sc *scenarios.Scenario) {
		*sc = *fixture.Scenario(t, `
cloud: aws
duration: 1d
groups: [{name: workers, size: 1, instanceType: m5.xlarge, spot: true}]
instanceTypes: [{name: x9.large, cpu: 2, memory: 4Gi, price: 0.5}]
objects: [{kind: NodePool, metadata: {name: workers}}]
`+strings.Join(more, "\n"))
	})
}

// unchecked is for what the tests' model of the API lacks: other services, newer fields and a scenario's own types.
func (a *account) unchecked() *sdk.Config {
	return &sdk.Config{HTTPClient: &http.Client{Transport: a.Bench}}
}

var poolTags = []*ec2.TagSpecification{{ResourceType: new("instance"), Tags: []*ec2.Tag{
	{Key: new("karpenter.sh/nodepool"), Value: new("workers")},
	{Key: new("karpenter.k8s.aws/ec2nodeclass"), Value: new("default")},
}}}

func (a *account) poolFleet(userData, token string, count int64, types ...string) *ec2.CreateFleetOutput {
	_, _ = a.ec2.CreateLaunchTemplate(&ec2.CreateLaunchTemplateInput{ // It may be there already.
		LaunchTemplateName: new("nodes"),
		LaunchTemplateData: &ec2.RequestLaunchTemplateData{
			UserData: new(base64.StdEncoding.EncodeToString([]byte(userData))),
		},
	})
	subnets, err := a.ec2.DescribeSubnets(&ec2.DescribeSubnetsInput{
		Filters: []*ec2.Filter{{Name: new("tag:Name"), Values: []*string{new("private-eu-west-1b")}}},
	})
	require.NoError(a.t, err)
	require.Len(a.t, subnets.Subnets, 1)
	config := &ec2.FleetLaunchTemplateConfigRequest{
		LaunchTemplateSpecification: &ec2.FleetLaunchTemplateSpecificationRequest{LaunchTemplateName: new("nodes")},
	}
	for _, name := range types {
		config.Overrides = append(config.Overrides,
			&ec2.FleetLaunchTemplateOverridesRequest{InstanceType: &name, SubnetId: subnets.Subnets[0].SubnetId})
	}
	out, err := a.ec2.CreateFleet(&ec2.CreateFleetInput{
		Type: new("instant"), ClientToken: &token, LaunchTemplateConfigs: []*ec2.FleetLaunchTemplateConfigRequest{config},
		TargetCapacitySpecification: &ec2.TargetCapacitySpecificationRequest{TotalTargetCapacity: &count},
		TagSpecifications:           poolTags,
	})
	require.NoError(a.t, err)
	return out
}

func TestAFleetTakesTheCheapestInStockAndSaysWhatWasNot(t *testing.T) {
	a := withPool(t)
	a.Begin(world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity, InstanceType: "m5.large", Allow: 1})
	out := a.poolFleet("", "one", 2, "m5.2xlarge", "m5.large", "m5.xlarge")
	require.Len(t, out.Instances, 2)
	assert.Equal(t, "m5.large", *out.Instances[0].InstanceType)
	assert.Equal(t, "m5.xlarge", *out.Instances[1].InstanceType)
	require.Len(t, out.Errors, 1)
	assert.Equal(t, "InsufficientInstanceCapacity", *out.Errors[0].ErrorCode)
	assert.Equal(t, "us-east-1b", *out.Errors[0].LaunchTemplateAndOverrides.Overrides.AvailabilityZone)

	assert.Equal(t, out, a.poolFleet("", "one", 2, "m5.xlarge"), "a token is served once")
	assert.Equal(t, 2, a.workers.Count.Launched)
}

func TestANodeRegistersWithWhatItsUserDataSays(t *testing.T) {
	for family, userData := range map[string]string{
		"AL2": `bootstrap.sh --kubelet-extra-args '--node-labels="team=ml" --register-with-taints="gpu=yes:NoSchedule"'`,
		"AL2023": "--//\nContent-Type: application/node.eks.aws\n\nspec:\n  kubelet:\n    flags: ['--node-labels=\"team=ml\"']\n" +
			"    config: {registerWithTaints: [{key: gpu, value: 'yes', effect: NoSchedule}]}\n\n--//--",
		"Bottlerocket": "[settings.kubernetes.node-labels]\nteam = 'ml'\n[settings.kubernetes.node-taints]\ngpu = ['yes:NoSchedule']",
	} {
		a := withPool(t)
		a.poolFleet(userData, "one", 1, "m5.xlarge")
		a.Wait(3 * time.Minute)
		n := a.World.Server("workers-1").Node
		assert.Equal(t, "ml", n.Labels["team"], family)
		assert.Equal(t, []scenarios.Taint{{Key: "gpu", Value: "yes", Effect: "NoSchedule"}}, n.Taints, family)
		assert.Equal(t, world.Resources{CPU: 3920, Memory: 14162 << 20, Pods: 58}, n.Allocatable(), family)
	}
}

func TestInstancesAreListedByTagAndState(t *testing.T) {
	a := withPool(t)
	list := func(name, value string) []*ec2.Reservation {
		out, err := a.ec2.DescribeInstances(
			&ec2.DescribeInstancesInput{Filters: []*ec2.Filter{{Name: &name, Values: []*string{&value}}}})
		require.NoError(t, err)
		return out.Reservations
	}
	assert.Empty(t, list("tag:karpenter.sh/nodepool", "other"))
	first := list("tag-key", "karpenter.sh/nodepool")[0].Instances[0]
	assert.NotNil(t, first.SpotInstanceRequestId)

	_, err := a.ec2.TerminateInstances(
		&ec2.TerminateInstancesInput{InstanceIds: []*string{first.InstanceId}, DryRun: new(true)},
	)
	require.ErrorContains(t, err, "DryRunOperation")
	assert.Len(t, list("instance-state-name", "running"), 1)
	_, err = a.ec2.TerminateInstances(&ec2.TerminateInstancesInput{InstanceIds: []*string{first.InstanceId}})
	require.NoError(t, err)
	assert.Len(t, list("instance-state-name", "shutting-down"), 1)
}

func TestOnlyAnInstanceWhoseZoneIsDownIsImpaired(t *testing.T) {
	a := withPool(t)
	impaired := func() int {
		out, err := a.ec2.DescribeInstanceStatus(&ec2.DescribeInstanceStatusInput{
			Filters: []*ec2.Filter{{Name: new("system-status.status"), Values: []*string{new("impaired")}}},
		})
		require.NoError(t, err)
		return len(out.InstanceStatuses)
	}
	assert.Zero(t, impaired())
	a.Begin(world.Fault{Kind: world.ZoneOutage, Zone: "a"})
	assert.Equal(t, 1, impaired())
}

func TestTheCatalogueAndAChangeOfPrice(t *testing.T) {
	a := withPool(t, "model: {aws.listsEveryType: true}")
	a.ec2 = ec2.New(a.session, a.unchecked())
	types := a.listedTypes()
	assert.Greater(t, len(types), 1000)
	assert.Contains(t, types, "x9.large")
	offered := 0
	require.NoError(t, a.ec2.DescribeInstanceTypeOfferingsPages(&ec2.DescribeInstanceTypeOfferingsInput{},
		func(page *ec2.DescribeInstanceTypeOfferingsOutput, _ bool) bool {
			offered += len(page.InstanceTypeOfferings)
			return true
		}))
	assert.Equal(t, 3*len(types), offered)

	a.Wait(time.Hour)
	a.Do(func() {
		a.Cloud.(cloud.Pooler).SetPrice(scenarios.SetPrice{InstanceType: "m5.xlarge", CapacityType: "spot", Price: 1})
	})
	a.Wait(time.Hour)
	assert.InDelta(t, 0.073+1, a.World.Cost(a.workers), 0.001)
	history, err := a.ec2.DescribeSpotPriceHistory(&ec2.DescribeSpotPriceHistoryInput{})
	require.NoError(t, err)
	prices := map[string]string{}
	for _, quote := range history.SpotPriceHistory {
		prices[*quote.InstanceType] = *quote.SpotPrice
	}
	assert.Equal(t, "1.000000", prices["m5.xlarge"])
	assert.NotContains(t, prices, "x9.large")
}

func TestAWarningEndsAPollAndComesAgainUntilItIsDeleted(t *testing.T) {
	a := withPool(t)
	queue := sqs.New(a.session, a.unchecked())
	poll := func() []*sqs.Message {
		out, err := queue.ReceiveMessage(
			&sqs.ReceiveMessageInput{QueueUrl: new("q"), WaitTimeSeconds: new(int64(20)), VisibilityTimeout: new(int64(10))})
		require.NoError(t, err)
		return out.Messages
	}
	assert.Empty(t, poll())
	assert.Equal(t, 20*time.Second, a.Now().Truncate(time.Second))
	a.World.After(5*time.Second, func() { a.World.NoticeReclaim(a.workers.Servers[0]) })
	assert.Contains(t, *poll()[0].Body, "EC2 Spot Instance Interruption Warning")
	assert.Equal(t, 25*time.Second, a.Now().Truncate(time.Second))
	_, err := queue.DeleteMessage(&sqs.DeleteMessageInput{QueueUrl: new("q"), ReceiptHandle: poll()[0].ReceiptHandle})
	require.NoError(t, err)
	assert.Empty(t, poll())
}

func TestAnAliasLeadsToAnImageOfItsArchitecture(t *testing.T) {
	a := withPool(t)
	parameter, err := ssm.New(a.session, a.unchecked()).
		GetParameter(&ssm.GetParameterInput{Name: new("/aws/x/arm64/image_id")})
	require.NoError(t, err)
	images, err := a.ec2.DescribeImages(&ec2.DescribeImagesInput{ImageIds: []*string{parameter.Parameter.Value}})
	require.NoError(t, err)
	assert.Equal(t, "arm64", *images.Images[0].Architecture)
}

func TestAnInstanceProfileKeepsItsRole(t *testing.T) {
	a := withPool(t)
	client, name := iam.New(a.session, a.unchecked()), new("nodes")
	_, err := client.GetInstanceProfile(&iam.GetInstanceProfileInput{InstanceProfileName: name})
	require.ErrorContains(t, err, "NoSuchEntity")
	_, err = client.CreateInstanceProfile(&iam.CreateInstanceProfileInput{InstanceProfileName: name})
	require.NoError(t, err)
	_, err = client.AddRoleToInstanceProfile(&iam.AddRoleToInstanceProfileInput{InstanceProfileName: name, RoleName: name})
	require.NoError(t, err)
	_, err = client.DeleteInstanceProfile(&iam.DeleteInstanceProfileInput{InstanceProfileName: name})
	require.ErrorContains(t, err, "DeleteConflict")
}

func TestAutoScalingAndNodePoolsShareOneEC2(t *testing.T) {
	a := newAccount(t, func(sc *scenarios.Scenario) {
		*sc = *fixture.Scenario(t, `
cloud: aws
duration: 1d
api: {pageSize: 2}
groups: [{name: system, size: 1}, {name: workers, size: 1, instanceType: m5.xlarge}]
objects: [{kind: NodePool, metadata: {name: workers}}]`)
	})
	running := func(tag string) (ids []*string) {
		require.NoError(t, a.ec2.DescribeInstancesPages(&ec2.DescribeInstancesInput{Filters: []*ec2.Filter{
			{Name: new("tag-key"), Values: []*string{&tag}},
			{Name: new("instance-state-name"), Values: []*string{new("running")}},
		}}, func(page *ec2.DescribeInstancesOutput, _ bool) bool {
			for _, r := range page.Reservations {
				ids = append(ids, r.Instances[0].InstanceId)
			}
			return true
		}))
		return ids
	}
	_, err := a.asg.SetDesiredCapacity(
		&autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: new("system"), DesiredCapacity: new(int64(3))})
	require.NoError(t, err)
	a.poolFleet("", "one", 1, "m5.large")
	a.Wait(3 * time.Minute)
	scaled, pooled := running("aws:autoscaling:groupName"), running("karpenter.sh/nodepool")
	require.Len(t, scaled, 3)
	require.Len(t, pooled, 2)

	_, err = a.asg.TerminateInstanceInAutoScalingGroup(&autoscaling.TerminateInstanceInAutoScalingGroupInput{
		InstanceId: pooled[0], ShouldDecrementDesiredCapacity: new(true),
	})
	require.ErrorContains(t, err, "No managed instance found")
	_, err = a.ec2.TerminateInstances(&ec2.TerminateInstancesInput{InstanceIds: []*string{scaled[0], pooled[0]}})
	require.NoError(t, err)
	a.Wait(5 * time.Minute)
	assert.Len(t, running("aws:autoscaling:groupName"), 3, "the group replaces its instance")
	assert.Len(t, running("karpenter.sh/nodepool"), 1, "nothing replaces the pool's")
}

func (a *account) listedTypes() map[string]*ec2.InstanceTypeInfo {
	types := map[string]*ec2.InstanceTypeInfo{}
	require.NoError(a.t, ec2.New(a.session, a.unchecked()).DescribeInstanceTypesPages(&ec2.DescribeInstanceTypesInput{},
		func(page *ec2.DescribeInstanceTypesOutput, _ bool) bool {
			for _, t := range page.InstanceTypes {
				types[*t.InstanceType] = t
			}
			return true
		}))
	return types
}
