package aws

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
)

type action struct {
	service, name string
	write         bool
	// parse fills in the call's groups, summary and Apply.
	parse func(*backend, query, *gateway.Call)
}

var actions = []action{
	{iam, "AddRoleToInstanceProfile", true, (*backend).addRoleToInstanceProfile},
	{sts, "AssumeRole", false, (*backend).assumeRole},
	{autoScaling, "AttachInstances", true, (*backend).attachInstances},
	{ec2, "CreateFleet", true, (*backend).createFleet},
	{iam, "CreateInstanceProfile", true, (*backend).createInstanceProfile},
	{ec2, "CreateLaunchTemplate", true, (*backend).createLaunchTemplate},
	{autoScaling, "CreateOrUpdateTags", true, (*backend).createOrUpdateTags},
	{ec2, "CreateTags", true, (*backend).createTags},
	{iam, "DeleteInstanceProfile", true, (*backend).deleteInstanceProfile},
	{ec2, "DeleteLaunchTemplate", true, (*backend).deleteLaunchTemplate},
	{sqs, "DeleteMessage", true, (*backend).deleteMessage},
	{autoScaling, "DescribeAutoScalingGroups", false, (*backend).describeAutoScalingGroups},
	{ec2, "DescribeImages", false, (*backend).describeImages},
	{ec2, "DescribeInstanceStatus", false, (*backend).describeInstanceStatus},
	{ec2, "DescribeInstanceTypeOfferings", false, (*backend).describeInstanceTypeOfferings},
	{ec2, "DescribeInstanceTypes", false, (*backend).describeInstanceTypes},
	{ec2, "DescribeInstances", false, (*backend).describeInstances},
	{autoScaling, "DescribeLaunchConfigurations", false, (*backend).describeLaunchConfigurations},
	{ec2, "DescribeLaunchTemplateVersions", false, (*backend).describeLaunchTemplateVersions},
	{ec2, "DescribeLaunchTemplates", false, (*backend).describeLaunchTemplates},
	{autoScaling, "DescribeScalingActivities", false, (*backend).describeScalingActivities},
	{ec2, "DescribeSecurityGroups", false, (*backend).describeSecurityGroups},
	{ec2, "DescribeSpotPriceHistory", false, (*backend).describeSpotPriceHistory},
	{ec2, "DescribeSubnets", false, (*backend).describeSubnets},
	{iam, "GetInstanceProfile", false, (*backend).getInstanceProfile},
	{ec2, "GetInstanceTypesFromInstanceRequirements", false, (*backend).getTypesFromRequirements},
	{ssm, "GetParameter", false, (*backend).getParameter},
	{pricing, "GetProducts", false, (*backend).getProducts},
	{sqs, "GetQueueUrl", false, (*backend).getQueueURL},
	{iam, "ListInstanceProfiles", false, (*backend).listInstanceProfiles},
	// It hides the messages that it returns, so it cannot be answered from the past as a read is.
	{sqs, "ReceiveMessage", true, (*backend).receiveMessage},
	{iam, "RemoveRoleFromInstanceProfile", true, (*backend).removeRoleFromInstanceProfile},
	{autoScaling, "SetDesiredCapacity", true, (*backend).setDesiredCapacity},
	{iam, "TagInstanceProfile", true, (*backend).tagInstanceProfile},
	{autoScaling, "TerminateInstanceInAutoScalingGroup", true, (*backend).terminateInstanceInGroup},
	{ec2, "TerminateInstances", true, (*backend).terminateInstances},
}

// cloud.read and cloud.write leave out the login, and the queue, whose polls never stop.
func (a action) op() catalog.Op {
	return catalog.Op{Name: "aws." + a.name, Write: a.write, Cloud: a.service != sts && a.service != sqs}
}

// dryRunOp stands for every dry run, so that a fault or a trigger that names a launch meets a real one.
var dryRunOp = catalog.Op{Name: "aws.DryRun", Cloud: true}

func ops() []catalog.Op {
	all := []catalog.Op{dryRunOp, describeClusterOp, describeNodegroupOp}
	for _, a := range actions {
		all = append(all, a.op())
	}
	return slices.Concat(all, apiserver.CustomOps(poolResource), apiserver.CustomOps(claimResource),
		apiserver.CustomOps(classResource), apiserver.CustomOps(overlayResource))
}

func (c *backend) Serves(r *driver.Request) bool {
	return strings.HasSuffix(r.URL.Hostname(), ".amazonaws.com")
}

func (c *backend) Parse(r *driver.Request) (*gateway.Call, error) {
	q, err := parseQuery(r)
	if err != nil {
		return nil, fmt.Errorf("its body: %w", err)
	}
	if q.Get("DryRun") == "true" {
		return &gateway.Call{Op: dryRunOp, Summary: q.action, Apply: func() gateway.Response {
			const message = "Request would have succeeded, but DryRun flag is set."
			return q.fail(http.StatusPreconditionFailed, "DryRunOperation", message)
		}}, nil
	}
	i := slices.IndexFunc(actions, func(a action) bool { return a.service == q.service && a.name == q.action })
	if i < 0 {
		return nil, fmt.Errorf("the aws fake has no %s action %q", q.service, q.action)
	}
	call := &gateway.Call{Op: actions[i].op()}
	actions[i].parse(c, q, call)
	return call, nil
}

func (c *backend) Fail(call *gateway.Call, f gateway.Failure) gateway.Response {
	if i := slices.IndexFunc(actions, func(a action) bool { return a.op() == call.Op }); i >= 0 {
		return failQuery(actions[i].service, f)
	}
	return failQuery(ec2, f)
}
