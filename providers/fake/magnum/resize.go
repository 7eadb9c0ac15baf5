package magnum

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

type resizeRequest struct {
	NodeCount     *int     `json:"node_count"`
	NodesToRemove []string `json:"nodes_to_remove"`
	NodeGroup     string   `json:"nodegroup"`
}

func (c *backend) resize(r request) (*gateway.Call, error) {
	var body resizeRequest
	if err := json.Unmarshal(r.Body, &body); err != nil || body.NodeCount == nil {
		return &gateway.Call{Summary: "(malformed)", Apply: c.inCluster(r, resizeVersion, func() gateway.Response {
			return magnumError(
				http.StatusBadRequest,
				"",
				"Invalid input for field/attribute node_count. Mandatory field missing or of the wrong type.",
			)
		})}, nil
	}
	ref, count := cmp.Or(body.NodeGroup, c.defaultWorkers().uuid), *body.NodeCount
	ng := c.findNodeGroup(ref)
	call := callOn(ng, ref)
	call.Summary += " node_count=" + strconv.Itoa(count)
	if len(body.NodesToRemove) > 0 {
		call.Summary += " nodes_to_remove=[" + strings.Join(c.describeEntries(ng, body.NodesToRemove), " ") + "]"
	}
	serve := c.inCluster(
		r,
		resizeVersion,
		func() gateway.Response { return c.acceptResize(r, ref, count, body.NodesToRemove) },
	)
	call.Apply = func() gateway.Response {
		if ng := c.findNodeGroup(ref); ng != nil && ng.role != masterRole && c.isCluster(r.args[0]) {
			c.w.Ask(ng.Group, count)
		}
		return serve()
	}
	return call, nil
}

// describeEntries calls each of the group's servers GROUP-N, and quotes any other entry as it was sent.
func (c *backend) describeEntries(ng *nodeGroup, entries []string) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		m := c.members[entry]
		if m == nil && ng != nil {
			m = ng.resolve(entry)
		}
		if m != nil && m.group == ng && m.server != nil {
			names[i] = m.server.Name
		} else {
			names[i] = strconv.Quote(entry)
		}
	}
	slices.Sort(names)
	return names
}

func (c *backend) acceptResize(r request, ref string, count int, toRemove []string) gateway.Response {
	refuse := func(message string) gateway.Response { return magnumError(http.StatusBadRequest, "", message) }
	ng := c.findNodeGroup(ref)
	switch {
	case count < 0:
		return refuse(
			fmt.Sprintf(
				"Invalid input for field/attribute node_count. Value: '%d'. Value should be greater or equal to 0",
				count,
			),
		)
	case count == 0 && r.microversion() < zeroCountVersion:
		return refuse("Resizing a nodegroup to zero is not supported in the provided microversion.")
	case ng == nil:
		return noSuchNodeGroup(ref)
	case ng.role == masterRole:
		return refuse("Resizing the master nodegroup is not supported by this driver.")
	// Magnum reads a maximum of 0 as none.
	case count < ng.Min || ng.Max > 0 && count > ng.Max:
		return refuse(
			fmt.Sprintf(
				"Resizing %s outside the allowed range: min_node_count = %d, max_node_count = %d",
				ng.Name,
				ng.Min,
				ng.Max,
			),
		)
	case count > catalog.MaxNodes:
		return cloud.TooLarge()
	}
	if lag := c.model.Duration(resizeLag); lag > 0 {
		c.w.After(lag, func() { c.conduct(ng, count, toRemove) })
	} else {
		c.conduct(ng, count, toRemove)
	}
	return rest.JSON(http.StatusAccepted, map[string]string{"uuid": c.clusterUUID})
}
