package magnum

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

// The minor microversions that brought what the fake serves.
const (
	baseVersion       = 1
	resizeVersion     = 7
	nodeGroupsVersion = 9
	zeroCountVersion  = 10
	latestVersion     = 11
)

const (
	maxLimit = 1000
	image    = "fedora-coreos"
)

type clusterBody struct {
	UUID        string `json:"uuid"`
	Name        string `json:"name"`
	Status      string `json:"status"`
	StackID     string `json:"stack_id"`
	ProjectID   string `json:"project_id"`
	MasterCount int    `json:"master_count"`
	NodeCount   int    `json:"node_count"`
	CreatedAt   string `json:"created_at"`
}

// nodeGroupSummary is all that a listing shows. It has no bounds.
type nodeGroupSummary struct {
	UUID      string `json:"uuid"`
	Name      string `json:"name"`
	Role      string `json:"role"`
	NodeCount int    `json:"node_count"`
	FlavorID  string `json:"flavor_id"`
	ImageID   string `json:"image_id"`
	IsDefault bool   `json:"is_default"`
	Status    string `json:"status"`
	StackID   string `json:"stack_id"`
}

type nodeGroupBody struct {
	nodeGroupSummary
	ID           int               `json:"id"`
	ClusterID    string            `json:"cluster_id"`
	ProjectID    string            `json:"project_id"`
	MinNodeCount int               `json:"min_node_count"`
	MaxNodeCount *int              `json:"max_node_count"`
	Labels       map[string]string `json:"labels"`
	StatusReason string            `json:"status_reason"`
	CreatedAt    string            `json:"created_at"`
	UpdatedAt    string            `json:"updated_at"`
}

type nodeGroupPage struct {
	NodeGroups []nodeGroupSummary `json:"nodegroups"`
	Next       string             `json:"next,omitempty"`
}

func magnumTime(w *world.World, at time.Duration) string {
	return w.Time(at).Format("2006-01-02T15:04:05-07:00")
}

// microversion returns the minor version that a request asks for, or 0 if its header is malformed.
func (r request) microversion() int {
	switch header := strings.ToLower(r.Header.Get("OpenStack-API-Version")); header {
	case "":
		return baseVersion
	case "container-infra latest":
		return latestVersion
	default:
		minor, _ := strconv.Atoi(strings.TrimPrefix(header, "container-infra 1."))
		return minor
	}
}

// inCluster serves a request if its microversion and its cluster are right.
func (c *backend) inCluster(r request, since int, serve func() gateway.Response) func() gateway.Response {
	return func() gateway.Response {
		if minor := r.microversion(); minor < since || minor > latestVersion {
			return magnumError(http.StatusNotAcceptable, "", fmt.Sprintf(
				"The requested version is not supported by this API. The supported version range is: [1.%d, 1.%d].",
				since,
				latestVersion,
			))
		}
		if !c.isCluster(r.args[0]) {
			return magnumError(http.StatusNotFound, "", "Cluster "+r.args[0]+" could not be found.")
		}
		return serve()
	}
}

func (c *backend) isCluster(ref string) bool { return ref == wellknown.Cluster || ref == c.clusterUUID }

func (c *backend) getCluster(r request) (*gateway.Call, error) {
	return &gateway.Call{Apply: c.inCluster(r, baseVersion, func() gateway.Response {
		body := clusterBody{
			UUID: c.clusterUUID, Name: wellknown.Cluster, Status: c.clusterStatus().String(),
			StackID: c.groups[0].stack.id, ProjectID: projectID, MasterCount: c.groups[0].Target,
		}
		var born time.Duration
		for _, ng := range c.groups[1:] {
			body.NodeCount += ng.Target
			born = min(born, ng.Created)
		}
		body.CreatedAt = magnumTime(c.w, born)
		return rest.JSON(http.StatusOK, body)
	})}, nil
}

// clusterStatus sums up the groups. It is always one in which the conductor accepts a resize.
func (c *backend) clusterStatus() status {
	for _, state := range []string{inProgress, failed} {
		if slices.ContainsFunc(c.groups, func(ng *nodeGroup) bool { return ng.magnum.state == state }) {
			return status{actionUpdate, state}
		}
	}
	if slices.ContainsFunc(c.groups, func(ng *nodeGroup) bool { return !ng.First || ng.magnum.action != actionCreate }) {
		return status{actionUpdate, complete}
	}
	return status{actionCreate, complete}
}

// defaultWorkers is the group that a resize means if it names none.
func (c *backend) defaultWorkers() *nodeGroup { return c.groups[min(1, len(c.groups)-1)] }

func (c *backend) summarize(ng *nodeGroup) nodeGroupSummary {
	return nodeGroupSummary{
		UUID:      ng.uuid,
		Name:      ng.Name,
		Role:      ng.role,
		NodeCount: c.w.ShownSize(ng.Group, ng.Target),
		FlavorID:  ng.flavor,
		ImageID:   image,
		IsDefault: ng.role == masterRole || ng == c.defaultWorkers(),
		Status:    ng.magnum.String(),
		StackID:   ng.stack.id,
	}
}

func (c *backend) listNodeGroups(r request) (*gateway.Call, error) {
	return &gateway.Call{Apply: c.inCluster(r, nodeGroupsVersion, func() gateway.Response {
		limit := cmp.Or(c.w.Scenario.API.PageSize, maxLimit)
		if r.query.Has("limit") {
			asked, err := strconv.Atoi(r.query.Get("limit"))
			if err != nil || asked <= 0 {
				return magnumError(http.StatusBadRequest, "", "Limit must be positive")
			}
			limit = min(limit, asked)
		}
		groups := c.groups
		if marker := r.query.Get("marker"); marker != "" {
			last := c.findNodeGroup(marker)
			if last == nil {
				return noSuchNodeGroup(marker)
			}
			groups = groups[last.id:]
		}
		return c.pageOfNodeGroups(r, groups, limit)
	})}, nil
}

func (c *backend) pageOfNodeGroups(r request, groups []*nodeGroup, limit int) gateway.Response {
	page := nodeGroupPage{NodeGroups: []nodeGroupSummary{}}
	var shown []*world.Group
	for _, ng := range groups {
		if role := r.query.Get("role"); !ng.listed() || role != "" && role != ng.role {
			continue
		}
		page.NodeGroups = append(page.NodeGroups, c.summarize(ng))
		shown = append(shown, ng.inWorld()...)
		// Magnum links from every full page, even if the next is empty.
		if len(page.NodeGroups) == limit {
			query := r.URL.Query()
			query.Set("limit", strconv.Itoa(limit))
			query.Set("marker", ng.uuid)
			page.Next = r.origin() + r.URL.Path + "?" + query.Encode()
			break
		}
	}
	response := rest.JSON(http.StatusOK, page)
	response.Shows, response.Boundless = shown, true
	return response
}

func noSuchNodeGroup(ref string) gateway.Response {
	return magnumError(http.StatusNotFound, "", "Nodegroup "+ref+" could not be found.")
}

// callOn starts a call that names a group, which is nil if ref names none.
func callOn(ng *nodeGroup, ref string) *gateway.Call {
	if ng == nil {
		return &gateway.Call{Summary: strconv.Quote(ref)}
	}
	return &gateway.Call{Summary: ng.Name, Groups: ng.inWorld()}
}

func (c *backend) getNodeGroup(r request) (*gateway.Call, error) {
	ref := r.args[1]
	call := callOn(c.findNodeGroup(ref), ref)
	call.Apply = c.inCluster(r, nodeGroupsVersion, func() gateway.Response {
		ng := c.findNodeGroup(ref)
		if ng == nil {
			return noSuchNodeGroup(ref)
		}
		body := nodeGroupBody{
			nodeGroupSummary: c.summarize(ng), ID: ng.id, ClusterID: c.clusterUUID, ProjectID: projectID,
			MinNodeCount: ng.Min, Labels: map[string]string{}, StatusReason: ng.magnumReason,
			CreatedAt: magnumTime(c.w, ng.Created), UpdatedAt: magnumTime(c.w, ng.updated),
		}
		if ng.role != masterRole {
			zone := ng.Spec.Zones[0]
			body.MaxNodeCount = &ng.Max
			// cluster-autoscaler takes a group's labels for those of its nodes when it grows from zero.
			body.Labels = c.w.Template(ng.Group).Labels
			body.Labels["availability_zone"] = c.w.CloudZone(zone)
		}
		response := rest.JSON(http.StatusOK, body)
		response.Shows = ng.inWorld()
		return response
	})
	return call, nil
}
