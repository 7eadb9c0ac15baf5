package magnum

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

const rootDiskGB = 50

type flavorBody struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	VCPUs int    `json:"vcpus"`
	RAM   int    `json:"ram"`
	Disk  int    `json:"disk"`
	// Swap is an empty string where there is none.
	Swap string `json:"swap"`
}

type serverBody struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Status   string `json:"status"`
	TenantID string `json:"tenant_id"`
	Created  string `json:"created"`
	Zone     string `json:"OS-EXT-AZ:availability_zone"`
	Flavor   named  `json:"flavor"`
}

func (c *backend) getFlavor(r request) (*gateway.Call, error) {
	id := r.args[0]
	var ng *nodeGroup
	if i := slices.IndexFunc(c.groups, func(ng *nodeGroup) bool { return ng.flavor == id }); i >= 0 {
		ng = c.groups[i]
	}
	call := callOn(ng, id)
	call.Apply = func() gateway.Response {
		if ng == nil {
			return novaError(http.StatusNotFound, "", "Flavor "+id+" could not be found.")
		}
		body := flavorBody{ID: id, Name: cmp.Or(ng.Spec.InstanceType, ng.Name), VCPUs: 2, RAM: 4096, Disk: rootDiskGB}
		if ng.role != masterRole {
			body.VCPUs, body.RAM = int((ng.Spec.CPU+999)/1000), int((ng.Spec.Memory+1<<20-1)>>20)
		}
		return rest.JSON(http.StatusOK, map[string]flavorBody{"flavor": body})
	}
	return call, nil
}

func (c *backend) getServer(r request) (*gateway.Call, error) {
	id := r.args[0]
	m := c.members[id]
	call := callOn(nil, id)
	if m != nil {
		call = &gateway.Call{Summary: m.server.Name, Groups: m.group.inWorld()}
	}
	call.Apply = func() gateway.Response {
		if m == nil || !m.server.State.Exists {
			return novaError(http.StatusNotFound, "", "Instance "+id+" could not be found.")
		}
		s := m.server
		body := serverBody{
			ID: id, Name: s.NodeName, Status: "ACTIVE", TenantID: projectID, Created: heatTime(c.w, s.Launched),
			Zone: c.w.CloudZone(s.Zone), Flavor: named{ID: m.group.flavor},
		}
		if !s.State.Running {
			body.Status = "SHUTOFF"
		}
		return rest.JSON(http.StatusOK, map[string]serverBody{"server": body})
	}
	return call, nil
}
