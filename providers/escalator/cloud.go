package escalator

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"time"

	"github.com/atlassian/escalator/pkg/cloudprovider"
	"github.com/atlassian/escalator/pkg/cloudprovider/aws"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/providers/internal/escalatorconf"
)

// beforeTheTick parts a fleet's timeout from the tick of its one-second poll. On a virtual clock they
// would fall together, and select would choose between them at random.
const beforeTheTick = time.Microsecond

// cloud builds Escalator's AWS provider on one life's transport.
type cloud struct {
	ctx       context.Context
	transport http.RoundTripper
	builder   aws.Builder
	provider  cloudprovider.CloudProvider
}

func newCloud(ctx context.Context, transport http.RoundTripper, config *escalatorconf.Config) *cloud {
	opts := cloudprovider.BuildOpts{ProviderID: aws.ProviderName}
	for _, g := range config.NodeGroups() {
		opts.NodeGroupConfigs = append(opts.NodeGroupConfigs, cloudprovider.NodeGroupConfig{
			Name: g.Name, GroupID: g.CloudProviderGroupName,
			AWSConfig: cloudprovider.AWSNodeGroupConfig{
				LaunchTemplateID: g.AWS.LaunchTemplateID, LaunchTemplateVersion: g.AWS.LaunchTemplateVersion,
				FleetInstanceReadyTimeout: g.AWS.FleetInstanceReadyTimeoutDuration() - beforeTheTick, Lifecycle: g.AWS.Lifecycle,
				InstanceTypeOverrides: g.AWS.InstanceTypeOverrides, ResourceTagging: g.AWS.ResourceTagging,
			},
		})
	}
	return &cloud{
		ctx:       ctx,
		transport: transport,
		builder:   aws.Builder{ProviderOpts: opts, Opts: aws.Opts{AssumeRoleARN: config.Flags.AssumeRoleARN}},
	}
}

// Build is called at the start, and again after a refresh fails.
func (c *cloud) Build() (provider cloudprovider.CloudProvider, err error) {
	c.dieIfKilled()
	// The SDK's session captures the default client, and Escalator offers no other seam.
	http.DefaultClient = &http.Client{Transport: c}
	c.provider, err = c.builder.Build()
	return c.provider, err
}

func (c *cloud) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := c.transport.RoundTrip(r)
	c.dieIfKilled()
	return response, err
}

// dieIfKilled keeps a killed Escalator from retrying, which would use up the next one's jitter.
func (c *cloud) dieIfKilled() {
	if c.ctx.Err() != nil {
		runtime.Goexit()
	}
}

func (c *cloud) serve(call autoscaler.Call) {
	call.Do(func() error {
		if err := c.provider.Refresh(); err != nil {
			return err
		}
		group, ok := c.provider.GetNodeGroup(call.Group)
		switch {
		case !ok:
			return fmt.Errorf("no node group of Escalator's is called %q", call.Group)
		case call.IncreaseSize > 0:
			return group.IncreaseSize(int64(call.IncreaseSize))
		case call.DecreaseTargetSize > 0:
			return group.DecreaseTargetSize(-int64(call.DecreaseTargetSize))
		}
		return group.DeleteNodes(call.DeleteNodes...)
	})
}
