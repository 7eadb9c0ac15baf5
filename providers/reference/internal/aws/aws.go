// Package aws is the reference autoscaler's provider for Auto Scaling groups.
package aws

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go/service/eks"

	"github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/aws/client"
	"github.com/aws/aws-sdk-go/aws/credentials"
	"github.com/aws/aws-sdk-go/aws/defaults"
	"github.com/aws/aws-sdk-go/service/autoscaling"
	"github.com/aws/aws-sdk-go/service/ec2"

	"github.com/simrun/simrun/internal/catalog"
	fakeaws "github.com/simrun/simrun/providers/fake/aws"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

// session stands in for the SDK's own, which would read the user's environment and files.
type session struct{ client *http.Client }

func (s session) ClientConfig(service string, _ ...*aws.Config) client.Config {
	return client.Config{
		Config: aws.NewConfig().WithHTTPClient(s.client).WithRegion(fakeaws.Region).
			WithCredentials(credentials.NewStaticCredentials(fakeaws.AccessKeyID, fakeaws.SecretAccessKey, "")).
			// A retry would have jitter, and would repeat a termination whose answer was lost.
			WithMaxRetries(0),
		Handlers:      defaults.Handlers(),
		Endpoint:      "https://" + service + "." + fakeaws.Region + ".amazonaws.com",
		SigningRegion: fakeaws.Region,
		SigningName:   service,
	}
}

type provider struct {
	nodegroup.Provider
	defects defect.Set
	scaling *autoscaling.AutoScaling
	ec2     *ec2.EC2
	eks     *eks.EKS
}

// New returns the provider. It makes no request.
func New(flags *caflags.Flags, httpClient *http.Client, defects defect.Set) loop.Provider {
	s := session{httpClient}
	p := &provider{defects: defects, scaling: autoscaling.New(s), ec2: ec2.New(s), eks: eks.New(s)}
	for _, spec := range flags.Nodes {
		p.Add(nodegroup.Spec{ID: spec.Name, Name: spec.Name, Bounds: &spec.Range}, &group{provider: p, name: spec.Name})
	}
	p.Discover = func(ctx context.Context) error {
		for _, d := range flags.Discovery {
			if err := p.discover(ctx, d); err != nil {
				return err
			}
		}
		return nil
	}
	return p
}

func (p *provider) discover(ctx context.Context, d caflags.Discovery) error {
	input := &autoscaling.DescribeAutoScalingGroupsInput{}
	for _, key := range slices.Sorted(maps.Keys(d.Tags)) {
		name, values := "tag:"+key, d.Tags[key]
		if len(values) == 0 {
			name, values = "tag-key", []string{key}
		}
		input.Filters = append(input.Filters, &autoscaling.Filter{Name: &name, Values: aws.StringSlice(values)})
	}
	return p.scaling.DescribeAutoScalingGroupsPagesWithContext(
		ctx,
		input,
		func(page *autoscaling.DescribeAutoScalingGroupsOutput, _ bool) bool {
			for _, found := range page.AutoScalingGroups {
				name := aws.StringValue(found.AutoScalingGroupName)
				p.Add(nodegroup.Spec{ID: name, Name: name}, &group{provider: p, name: name})
			}
			return true
		},
	)
}

type group struct {
	*provider
	name string
	last *autoscaling.Group
	// nodeNames holds the private DNS name of each member, by its id.
	nodeNames map[string]string
}

func (g *group) Read(ctx context.Context) (nodegroup.State, error) {
	found, err := g.scaling.DescribeAutoScalingGroupsWithContext(
		ctx,
		&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []*string{&g.name}},
	)
	// A group has a status only while it is being deleted.
	if err != nil || len(found.AutoScalingGroups) == 0 || found.AutoScalingGroups[0].Status != nil {
		return nodegroup.State{}, err
	}
	g.last = found.AutoScalingGroups[0]
	g.learnNodeNames(ctx)
	state := nodegroup.State{
		Target: int(aws.Int64Value(g.last.DesiredCapacity)),
		Bounds: catalog.Range{Min: int(aws.Int64Value(g.last.MinSize)), Max: int(aws.Int64Value(g.last.MaxSize))},
	}
	for _, process := range g.last.SuspendedProcesses {
		if aws.StringValue(process.ProcessName) == "Launch" {
			state.Bounds.Max = state.Target
		}
	}
	for _, instance := range g.last.Instances {
		m := nodegroup.Member{Key: aws.StringValue(instance.InstanceId)}
		m.ID, m.NodeName = "aws:///"+aws.StringValue(instance.AvailabilityZone)+"/"+m.Key, g.nodeNames[m.Key]
		m.Weight, _ = strconv.Atoi(aws.StringValue(instance.WeightedCapacity)) // Most groups have none.
		switch lifecycle := aws.StringValue(instance.LifecycleState); {
		case strings.HasPrefix(lifecycle, "Pending"):
			m.State = loop.Creating
		case strings.HasPrefix(lifecycle, "Terminat"):
			m.State = loop.Deleting
		}
		state.Members = append(state.Members, m)
	}
	for g.defects.Has(defect.ShrinksToCount) && len(state.Members) < state.Target {
		standIn := loop.Instance{ID: g.name + "/" + strconv.Itoa(len(state.Members)), State: loop.Creating}
		state.Members = append(state.Members, nodegroup.Member{Instance: standIn})
	}
	return state, nil
}

// learnNodeNames may fail: the loop is then warier of the members that it cannot match.
func (g *group) learnNodeNames(ctx context.Context) {
	names := map[string]string{}
	var unknown []*string
	for _, instance := range g.last.Instances {
		id := aws.StringValue(instance.InstanceId)
		if name, known := g.nodeNames[id]; known {
			names[id] = name
		} else {
			unknown = append(unknown, &id)
		}
	}
	g.nodeNames = names
	if len(unknown) == 0 {
		return
	}
	found, err := g.ec2.DescribeInstancesWithContext(ctx, &ec2.DescribeInstancesInput{InstanceIds: unknown})
	if err != nil {
		return
	}
	for _, reservation := range found.Reservations {
		for _, instance := range reservation.Instances {
			names[aws.StringValue(instance.InstanceId)] = aws.StringValue(instance.PrivateDnsName)
		}
	}
}

func (g *group) Grow(ctx context.Context, target, delta int) error {
	_, err := g.scaling.SetDesiredCapacityWithContext(ctx, &autoscaling.SetDesiredCapacityInput{
		AutoScalingGroupName: &g.name, DesiredCapacity: new(int64(target + delta)), HonorCooldown: new(false),
	})
	return err
}

func (g *group) Remove(ctx context.Context, _ int, victims []nodegroup.Member) ([]nodegroup.Member, error) {
	if g.defects.Has(defect.ShrinksToCount) && victims[0].Key == "" {
		return nil, g.Grow(ctx, len(g.last.Instances), 0)
	}
	for i, victim := range victims {
		_, err := g.scaling.TerminateInstanceInAutoScalingGroupWithContext(
			ctx,
			&autoscaling.TerminateInstanceInAutoScalingGroupInput{
				InstanceId: &victim.Key, ShouldDecrementDesiredCapacity: new(true),
			},
		)
		if err != nil {
			return victims[:i], err
		}
	}
	return victims, nil
}
