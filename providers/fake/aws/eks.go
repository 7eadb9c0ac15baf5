package aws

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/internal/rest"
	"github.com/simrun/simrun/scenarios"
)

// EKS puts these tags on the Auto Scaling group behind a managed node group.
const (
	nodegroupTag  = "eks:nodegroup-name"
	eksClusterTag = "eks:cluster-name"
)

const (
	eksLabelPrefix    = "eks.amazonaws.com/"
	capacityTypeLabel = eksLabelPrefix + "capacityType"
)

var (
	describeClusterOp   = catalog.Op{Name: "aws.DescribeCluster", Cloud: true}
	describeNodegroupOp = catalog.Op{Name: "aws.DescribeNodegroup", Cloud: true}
)

func managedByEKS(g scenarios.Group) bool {
	return g.CloudTags[nodegroupTag] != "" && g.CloudTags[eksClusterTag] != ""
}

func capacityType(g scenarios.Group) string {
	if g.Spot {
		return "SPOT"
	}
	return "ON_DEMAND"
}

// eksLabels returns the labels that EKS gives the nodes of a group that it manages.
func eksLabels(g scenarios.Group) map[string]string {
	if !managedByEKS(g) {
		return nil
	}
	return map[string]string{eksLabelPrefix + "nodegroup": g.CloudTags[nodegroupTag], capacityTypeLabel: capacityType(g)}
}

// eks is the part of EKS's API that tells of the cluster and its managed node groups.
type eks struct{ *backend }

func (eks) Serves(r *driver.Request) bool {
	host := r.URL.Hostname()
	return strings.HasPrefix(host, "eks.") && strings.HasSuffix(host, ".amazonaws.com")
}

func (e eks) Parse(r *driver.Request) (*gateway.Call, error) {
	if path, ok := rest.Match("/clusters/*", r.URL.Path); ok && r.Method == http.MethodGet {
		return describeCluster(path[0]), nil
	}
	path, ok := rest.Match("/clusters/*/node-groups/*", r.URL.Path)
	if !ok || r.Method != http.MethodGet {
		return nil, fmt.Errorf("of EKS, the aws fake has only %s and %s", describeClusterOp.Name, describeNodegroupOp.Name)
	}
	cluster, name := path[0], path[1]
	find := func() int {
		return slices.IndexFunc(e.groups, func(a *autoScalingGroup) bool {
			return !a.Deleted && a.Spec.CloudTags[eksClusterTag] == cluster && a.Spec.CloudTags[nodegroupTag] == name
		})
	}
	call := &gateway.Call{Op: describeNodegroupOp, Summary: name}
	if i := find(); i >= 0 {
		e.aboutGroups(call, e.groups[i].Name)
	}
	call.Apply = func() gateway.Response {
		i := find()
		if i < 0 {
			return eksError(http.StatusNotFound, "ResourceNotFoundException", "No node group found for name: "+name+".")
		}
		return rest.JSON(http.StatusOK, struct {
			Nodegroup nodegroup `json:"nodegroup"`
		}{e.groups[i].asNodegroup()})
	}
	return call, nil
}

func (eks) Fail(_ *gateway.Call, f gateway.Failure) gateway.Response {
	status, code, message := http.StatusInternalServerError, "ServerException", "An internal error has occurred."
	switch f.Effect {
	case scenarios.EffectThrottle:
		status, code, message = http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests"
	case scenarios.EffectConflict:
		status, code, message = http.StatusConflict, "ResourceInUseException", "The resource is in use."
	}
	return eksError(cmp.Or(f.Status, status), cmp.Or(f.Code, code), message)
}

func eksError(status int, code, message string) gateway.Response {
	response := rest.JSON(status, struct {
		Message string `json:"message"`
	}{message})
	response.Header = response.Header.Clone()
	response.Header.Set("X-Amzn-Errortype", code)
	response.Note = code
	return response
}

type nodegroup struct {
	Name          string            `json:"nodegroupName"`
	Cluster       string            `json:"clusterName"`
	Status        string            `json:"status"`
	CapacityType  string            `json:"capacityType"`
	InstanceTypes []string          `json:"instanceTypes"`
	Labels        map[string]string `json:"labels"`
	Taints        []nodegroupTaint  `json:"taints,omitempty"`
	Scaling       struct {
		Min     int `json:"minSize"`
		Max     int `json:"maxSize"`
		Desired int `json:"desiredSize"`
	} `json:"scalingConfig"`
}

type nodegroupTaint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

var eksEffects = map[string]string{
	world.NoSchedule: "NO_SCHEDULE", world.NoExecute: "NO_EXECUTE", world.PreferNoSchedule: "PREFER_NO_SCHEDULE",
}

// asNodegroup tells of the owner's labels, and not of those that EKS and Kubernetes add.
func (a *autoScalingGroup) asNodegroup() nodegroup {
	n := nodegroup{
		Name: a.Spec.CloudTags[nodegroupTag], Cluster: a.Spec.CloudTags[eksClusterTag], Status: "ACTIVE",
		CapacityType: capacityType(a.Spec), Labels: nodeshape.GroupLabels(a.Spec),
	}
	n.Scaling.Min, n.Scaling.Max, n.Scaling.Desired = a.Min, a.Max, a.Target
	maps.DeleteFunc(n.Labels, func(key, _ string) bool { return strings.HasPrefix(key, eksLabelPrefix) })
	for shape := range a.Shapes {
		n.InstanceTypes = append(n.InstanceTypes, a.typeOf(shape))
	}
	for _, t := range a.Spec.Taints {
		n.Taints = append(n.Taints, nodegroupTaint{t.Key, t.Value, eksEffects[t.Effect]})
	}
	return n
}

func describeCluster(name string) *gateway.Call {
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
	cluster.Name, cluster.Endpoint, cluster.Network.Services = name, "https://"+wellknown.KubernetesHost, "10.100.0.0/16"
	cluster.Version = apiserver.Release[1:strings.LastIndexByte(apiserver.Release, '.')]
	return &gateway.Call{Op: describeClusterOp, Apply: func() gateway.Response {
		return rest.JSON(http.StatusOK, answer)
	}}
}
