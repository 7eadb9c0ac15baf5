package aws

import (
	"maps"
	"os"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/scenarios"
)

// What an SDK needs. The fake answers at the real host names, such as autoscaling.us-east-1.amazonaws.com.
const (
	Region          = "us-east-1"
	AccessKeyID     = "SIMRUNACCESSKEYID"
	SecretAccessKey = "simrun"
)

const (
	accountID = "000000000000"
	// These tags are on every managed group, for discovery.
	enabledTag = "k8s.io/cluster-autoscaler/enabled"
	clusterTag = "k8s.io/cluster-autoscaler/" + wellknown.Cluster
)

var naming = nodeshape.Naming{
	ZonePrefix: Region, SpotKey: capacityTypeLabel, SpotValue: "SPOT", GroupsOwn: eksLabels,
	ToleratesResources: true, LabelTag: labelTag, ResourceTag: resourceTag,
	ZoneLabels: func(zone string) map[string]string { return map[string]string{karpenter.ZoneIDLabel: zoneID(zone)} },
}

// Cloud returns this cloud, for fake.Start.
func Cloud() fake.Cloud { return cloud.Define(profile(), newBackend) }

func profile() catalog.Cloud {
	return catalog.Cloud{
		Check:            checkPools,
		InstanceTypes:    builtInNames(),
		LookUpType:       lookUpType,
		Name:             scenarios.AWS,
		Ops:              ops(),
		PriceOps:         []string{"aws.GetProducts", "aws.DescribeSpotPriceHistory"},
		Switches:         switches(),
		Naming:           naming,
		ProviderIDScheme: "aws",
		Subnets:          true,
		Bounds:           true,
		FalseReads:       true,
		Victims:          true,
		MultiZone:        true,
		Mixed:            true,
		TemplateSizes:    true,
		Processes:        processes,
		ManagedTags: func(group string) map[string]string {
			return map[string]string{eksClusterTag: wellknown.Cluster, nodegroupTag: group}
		},
		Access: catalog.Access{
			Hidden: []string{"AWS_"},
			Guards: func(string) []string {
				return []string{
					"AWS_EC2_METADATA_DISABLED=true",
					"AWS_CONFIG_FILE=" + os.DevNull,
					"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
				}
			},
			Credentials: []string{
				"AWS_REGION=" + Region, "AWS_ACCESS_KEY_ID=" + AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + SecretAccessKey,
			},
		},
		Provider: catalog.Provider{
			GPULabel:     "k8s.amazonaws.com/accelerator",
			OptionPrefix: "k8s.io/cluster-autoscaler/node-template/autoscaling-options/",
			// The fake has no list of instance types.
			Flags: []string{"--aws-use-static-instance-list=true"},
			Discovery: catalog.Discovery{
				Form: "asg:tag=KEY[=VALUE],...", Parse: parseDiscovery, AnyTag: true,
				Describe: func(g scenarios.Group) catalog.Discoverable { return catalog.Discoverable{Tags: ownerTags(g)} },
				Hint:     ", whose tags are " + enabledTag + ", " + clusterTag + " and their cloudTags",
				Example:  func(string) string { return "asg:tag=" + enabledTag },
			},
		},
	}
}

func parseDiscovery(settings string) (catalog.Selector, error) {
	list, ok := strings.CutPrefix(settings, "tag=")
	tags, _ := catalog.Pairs(list)
	if !ok || len(tags) == 0 {
		return catalog.Selector{}, catalog.ErrMalformed
	}
	selector := catalog.Selector{Tags: map[string][]string{}}
	for key, value := range tags {
		selector.Tags[key] = nil
		if value != "" {
			selector.Tags[key] = []string{value}
		}
	}
	return selector, nil
}

// ownerTags returns a group's tags, less those that describe its nodes.
func ownerTags(g scenarios.Group) map[string]string {
	tags := map[string]string{}
	if g.Managed {
		tags[enabledTag], tags[clusterTag] = "true", "owned"
	}
	maps.Copy(tags, g.CloudTags)
	return tags
}
