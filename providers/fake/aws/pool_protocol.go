package aws

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/fake/internal/rest"
	"github.com/simrun/simrun/scenarios"
)

// poolAction is an action of an account with pools. It has a form, or else a JSON body.
type poolAction struct {
	service, name string
	write         bool
	form          func(*account, query, *gateway.Call)
	json          func(*account, jsonRequest, *gateway.Call)
}

var poolActions = []poolAction{
	{iam, "AddRoleToInstanceProfile", true, (*account).addRoleToInstanceProfile, nil},
	{ec2, "CreateFleet", true, (*account).createFleet, nil},
	{iam, "CreateInstanceProfile", true, (*account).createInstanceProfile, nil},
	{ec2, "CreateLaunchTemplate", true, (*account).createLaunchTemplate, nil},
	{ec2, "CreateTags", true, (*account).createTags, nil},
	{iam, "DeleteInstanceProfile", true, (*account).deleteInstanceProfile, nil},
	{ec2, "DeleteLaunchTemplate", true, (*account).deleteLaunchTemplate, nil},
	{"sqs", "DeleteMessage", true, nil, (*account).deleteMessage},
	{ec2, "DescribeImages", false, (*account).describeImages, nil},
	{ec2, "DescribeInstanceStatus", false, (*account).describeInstanceStatus, nil},
	{ec2, "DescribeInstanceTypeOfferings", false, (*account).describeInstanceTypeOfferings, nil},
	{ec2, "DescribeInstanceTypes", false, (*account).describeInstanceTypes, nil},
	{ec2, "DescribeInstances", false, (*account).describeInstances, nil},
	{ec2, "DescribeLaunchTemplates", false, (*account).describeLaunchTemplates, nil},
	{ec2, "DescribeSecurityGroups", false, (*account).describeSecurityGroups, nil},
	{ec2, "DescribeSpotPriceHistory", false, (*account).describeSpotPriceHistory, nil},
	{ec2, "DescribeSubnets", false, (*account).describeSubnets, nil},
	{iam, "GetInstanceProfile", false, (*account).getInstanceProfile, nil},
	{"ssm", "GetParameter", false, nil, (*account).getParameter},
	{"api", "GetProducts", false, nil, (*account).getProducts},
	{"sqs", "GetQueueUrl", false, nil, (*account).getQueueURL},
	{iam, "ListInstanceProfiles", false, (*account).listInstanceProfiles, nil},
	// It hides the messages that it returns, so it cannot be answered from the past as a read is.
	{"sqs", "ReceiveMessage", true, nil, (*account).receiveMessage},
	{iam, "RemoveRoleFromInstanceProfile", true, (*account).removeRoleFromInstanceProfile, nil},
	{iam, "TagInstanceProfile", true, (*account).tagInstanceProfile, nil},
	{ec2, "TerminateInstances", true, (*account).terminateInstances, nil},
}

// cloud.read and cloud.write leave out the queue, whose polls never stop.
func (p poolAction) op() catalog.Op {
	return catalog.Op{Name: "aws." + p.name, Write: p.write, Cloud: p.service != "sqs"}
}

var (
	// dryRunOp stands for every dry run, so that a fault or a trigger that names a launch meets a real one.
	dryRunOp          = catalog.Op{Name: "aws.DryRun", Cloud: true}
	describeClusterOp = catalog.Op{Name: "aws.DescribeCluster", Cloud: true}
)

func poolOps() []catalog.Op {
	ops := []catalog.Op{dryRunOp, describeClusterOp}
	for _, action := range poolActions {
		ops = append(ops, action.op())
	}
	return slices.Concat(ops,
		apiserver.CustomOps(poolResource), apiserver.CustomOps(claimResource), apiserver.CustomOps(classResource))
}

// jsonRequest has the fields of every action that speaks JSON.
type jsonRequest struct {
	Name, QueueName, ReceiptHandle                          string
	MaxNumberOfMessages, VisibilityTimeout, WaitTimeSeconds int
	Filters                                                 []productFilter
}

type productFilter struct{ Field, Value string }

func (a *account) Parse(r *driver.Request) (*gateway.Call, error) {
	if strings.HasPrefix(r.URL.Hostname(), "eks.") {
		return describeCluster(r)
	}
	q, err := parseQuery(r)
	_, target, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	var in jsonRequest
	if isJSON {
		q.action, err = target, json.Unmarshal(r.Body, &in)
	}
	if err != nil {
		return nil, err
	}
	if q.Get("DryRun") == "true" {
		return &gateway.Call{Op: dryRunOp, Summary: q.action, Apply: func() gateway.Response {
			return q.fail(
				http.StatusPreconditionFailed,
				"DryRunOperation",
				"Request would have succeeded, but DryRun flag is set.",
			)
		}}, nil
	}
	i := slices.IndexFunc(poolActions, func(p poolAction) bool {
		return p.service == q.service && p.name == q.action && isJSON == (p.json != nil)
	})
	if i < 0 {
		return nil, fmt.Errorf("beside NodePools, the aws fake has no %s action %q", q.service, q.action)
	}
	call := &gateway.Call{Op: poolActions[i].op()}
	if isJSON {
		poolActions[i].json(a, in, call)
	} else {
		poolActions[i].form(a, q, call)
	}
	return call, nil
}

func (a *account) Fail(call *gateway.Call, f gateway.Failure) gateway.Response {
	action := poolAction{service: ec2}
	if i := slices.IndexFunc(poolActions, func(p poolAction) bool { return p.op() == call.Op }); i >= 0 {
		action = poolActions[i]
	}
	switch {
	case call.Op == describeClusterOp:
		return eks{}.Fail(call, f)
	case action.json == nil:
		return failQuery(action.service, f)
	case f.Effect == scenarios.EffectThrottle:
		return jsonError(cmp.Or(f.Status, http.StatusBadRequest), cmp.Or(f.Code, "ThrottlingException"), "Rate exceeded")
	}
	return jsonError(cmp.Or(f.Status, http.StatusInternalServerError), cmp.Or(f.Code, "InternalFailure"), "")
}

func jsonError(status int, code, message string) gateway.Response {
	response := rest.JSON(status, struct {
		Type    string `json:"__type"`
		Message string `json:"message"`
	}{code, message})
	response.Note = code
	return response
}

func describeCluster(r *driver.Request) (*gateway.Call, error) {
	name, ok := rest.Match("/clusters/*", r.URL.Path)
	if !ok || r.Method != http.MethodGet {
		return nil, fmt.Errorf("beside NodePools, the aws fake has of EKS only %s", describeClusterOp.Name)
	}
	var answer struct {
		Cluster struct {
			Name     string `json:"name"`
			Endpoint string `json:"endpoint"`
			Version  string `json:"version"`
			Network  struct {
				Services string `json:"serviceIpv4Cidr"`
			} `json:"kubernetesNetworkConfig"`
		} `json:"cluster"`
	}
	cluster := &answer.Cluster
	cluster.Name, cluster.Endpoint, cluster.Network.Services = name[0], "https://"+wellknown.KubernetesHost, "10.100.0.0/16"
	cluster.Version = apiserver.Release[1:strings.LastIndexByte(apiserver.Release, '.')]
	return &gateway.Call{Op: describeClusterOp, Apply: func() gateway.Response {
		return rest.JSON(http.StatusOK, answer)
	}}, nil
}
