// Package hetzner is a worked example of a cloud that has servers and no groups: Hetzner Cloud. A label ties a
// server to a group, the client launches each one, and an action tells how that went.
//
// It follows the source of hcloud-go and the API's published description, and has not been compared with the real
// service. Networks, firewalls, SSH keys and placement groups are not modelled.
package hetzner

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/hetznercloud/hcloud-go/v2/hcloud/schema"

	"github.com/simrun/simrun/providers/fake"
)

const (
	// GroupLabel is the label by which cluster-autoscaler tells a server's group.
	GroupLabel = "hcloud/node-group"
	// Scheme comes before a server's id in its provider id.
	Scheme = "hcloud://"
)

// Cloud is the fake. A zone is a location, such as fsn1.
var Cloud = fake.Define(fake.Spec{
	Name:  "hetzner",
	Hosts: []string{"api.hetzner.cloud"},
	Routes: []fake.Route{
		{Op: "servers.list", Pattern: "GET /v1/servers", Serve: listServers},
		{
			Op: "servers.create", Pattern: "POST /v1/servers", FailsLater: true, Serve: createServer, Group: groupToGrow,
			// The body holds little but a name that the client draws at random.
			Summary: func(*fake.Request) string { return "" },
		},
		{
			Op: "servers.poweron", Pattern: "POST /v1/servers/{server}/actions/poweron", FailsLater: true,
			Serve: onServer(powerOn),
		},
		{Op: "servers.delete", Pattern: "DELETE /v1/servers/{server}", Serve: onServer(deleteServer)},
		{Op: "actions.list", Pattern: "GET /v1/actions", Serve: listActions},
		{Op: "types.list", Pattern: "GET /v1/server_types", Serve: listTypes},
		{Op: "images.list", Pattern: "GET /v1/images", Serve: listImages},
	},
	Error:    refuse,
	Identify: identify,
	Profile: fake.Profile{
		NoTarget: true,
		// There is no group to delete or roll, no hook to hold a deletion, and no spot market.
		Without: []string{"deleteGroup", "rollout", "holdDeletion", "reclaim"},
		Hidden:  []string{"HCLOUD_"}, Env: []string{"HCLOUD_TOKEN=simrun"},
		GroupID:   func(g fake.GroupSpec) string { return typeOf(g).Name + ":" + g.Zones[0] + ":" + g.Name },
		Configure: configure,
	},
	Switches: []fake.Switch{
		{Name: "createTime", Default: "10s", Doc: "How long the action create_server takes."},
		{
			Name: "listsDeleting", Default: "false",
			Doc: "Whether a server is listed until its deletion is over. The API's description says that it is not.",
		},
	},
})

func identify(l fake.Launch) fake.Identity {
	id := strconv.Itoa(100000 + l.Serial)
	return fake.Identity{
		ID: id, NodeName: cmp.Or(l.Name, l.Group+"-"+id), ProviderID: Scheme + id,
		Labels: map[string]string{"topology.kubernetes.io/region": l.Zone, "csi.hetzner.cloud/location": l.Zone},
	}
}

// The client goes by the code, and tries again after a conflict, a rate limit or a timeout.
var usualCodes = map[int]string{
	http.StatusNotFound: "not_found", http.StatusConflict: "conflict", http.StatusLocked: "locked",
	http.StatusTooManyRequests: "rate_limit_exceeded", http.StatusGatewayTimeout: "timeout",
}

func refuse(status int, code, message string) fake.Reply {
	code = cmp.Or(code, usualCodes[status], "server_error")
	return fake.JSON(status, map[string]map[string]string{"error": {"code": code, "message": message}})
}

// page answers with one page of a listing.
func page[Item any](r *fake.Request, name string, all []Item) fake.Reply {
	asked, _ := strconv.Atoi(r.URL.Query().Get("page"))
	size, _ := strconv.Atoi(r.URL.Query().Get("per_page"))
	p := schema.MetaPagination{Page: max(asked, 1), PerPage: min(cmp.Or(max(size, 0), 25), 50), TotalEntries: len(all)}
	p.PreviousPage, p.LastPage = p.Page-1, max((len(all)+p.PerPage-1)/p.PerPage, 1)
	items := []Item{}
	if p.Page <= p.LastPage {
		items = append(items, all[(p.Page-1)*p.PerPage:min(p.Page*p.PerPage, len(all))]...)
	}
	if p.Page < p.LastPage {
		p.NextPage = p.Page + 1
	}
	return fake.JSON(http.StatusOK, map[string]any{name: items, "meta": schema.Meta{Pagination: &p}})
}
