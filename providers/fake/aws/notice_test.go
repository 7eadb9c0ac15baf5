package aws_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go/service/ec2"
	"github.com/aws/aws-sdk-go/service/sqs"
	"github.com/aws/aws-sdk-go/service/ssm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/world"
)

func (a *account) nextMessage() string {
	out, err := sqs.New(a.session, a.unchecked()).
		ReceiveMessage(&sqs.ReceiveMessageInput{QueueUrl: new("q"), WaitTimeSeconds: new(int64(1))})
	require.NoError(a.t, err)
	require.Len(a.t, out.Messages, 1)
	return *out.Messages[0].Body
}

func TestARetirementIsInTheQueueAndInTheStatus(t *testing.T) {
	a := withPool(t)
	s := a.workers.Servers[0]
	a.Do(func() { a.Cloud.(cloud.Notifier).ScheduleRetirement(s, time.Hour) })
	assert.Contains(t, a.nextMessage(), `"scheduledChange","affectedEntities":[{"entityValue":"`+s.ID)
	out, err := a.ec2.DescribeInstanceStatus(&ec2.DescribeInstanceStatusInput{
		Filters: []*ec2.Filter{{Name: new("event.code"), Values: []*string{new("instance-retirement")}}},
	})
	require.NoError(t, err)
	assert.Equal(t, a.World.Time(time.Hour), *out.InstanceStatuses[0].Events[0].NotBefore)
}

func TestEKSReplacesASpotInstanceAtRiskBeforeItEndsIt(t *testing.T) {
	a := accountOf(t,
		`groups: [{name: workers, size: 1, spot: true, cloudTags: {"eks:cluster-name": c, "eks:nodegroup-name": n}}]`)
	a.Do(func() { a.Cloud.(cloud.Notifier).RecommendRebalance(a.workers.Servers[0]) })
	assert.Contains(t, a.nextMessage(), "EC2 Instance Rebalance Recommendation")
	a.Wait(time.Minute)
	assert.Equal(t, map[string]string{"workers-0": "InService", "workers-1": "InService"}, a.states())
	a.Wait(10 * time.Minute)
	assert.Equal(t, map[string]string{"workers-1": "InService"}, a.states())
}

func TestANewImageMovesTheLatestAliasAndNoOther(t *testing.T) {
	a := withPool(t)
	image := func(version string) *ec2.Image {
		parameter, err := ssm.New(a.session, a.unchecked()).
			GetParameter(&ssm.GetParameterInput{Name: new("/aws/service/eks/x86_64/" + version + "/image_id")})
		require.NoError(t, err)
		images, err := a.ec2.DescribeImages(&ec2.DescribeImagesInput{ImageIds: []*string{parameter.Parameter.Value}})
		require.NoError(t, err)
		return images.Images[0]
	}
	old := image("recommended")
	assert.Nil(t, old.DeprecationTime)
	a.Do(a.Cloud.(cloud.Notifier).ReleaseImage)
	assert.Greater(t, *image("recommended").CreationDate, *old.CreationDate)
	assert.Equal(t, old.ImageId, image("v20260101").ImageId)
	assert.NotNil(t, image("v20260101").DeprecationTime)
}

func TestAFullSubnetHoldsUpPodsAndRefusesLaunches(t *testing.T) {
	a := accountOf(t, `
groups: [{name: workers, size: 1}]
subnets: [{zone: a, freeAddresses: 3}]
workloads: [{name: web, replicas: 1, cpu: 100m}, {name: api, replicas: 0, cpu: 100m}]`)
	web, api := a.World.Workload("web"), a.World.Workload("api")
	started := func(wl *world.Workload) (n int) {
		for _, p := range a.workers.Servers[0].Node.Pods {
			if p.Started && p.Workload.Name == wl.Name {
				n++
			}
		}
		return n
	}
	a.Do(func() { a.Cluster.ScaleWorkload(web, 4) })
	a.Wait(time.Minute)
	a.Do(func() { a.Cluster.ScaleWorkload(api, 2) })
	a.Wait(time.Minute)
	assert.Equal(t, []int{4, 0}, []int{started(web), started(api)})
	assert.Equal(t, "InsufficientFreeAddressesInSubnet", *a.fleet(1, nil).Errors[0].ErrorCode)

	a.Do(func() { a.Cluster.ScaleWorkload(web, 1) })
	a.Wait(time.Minute)
	assert.Equal(t, 2, started(api))
	assert.Len(t, a.fleet(1, nil).Instances, 1)
	assert.Zero(t, a.World.FreeAddresses("a"))
}
