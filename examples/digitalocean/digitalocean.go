// Package digitalocean is a worked example of a cloud of your own: the node pools of DigitalOcean Kubernetes.
//
// The shapes of its answers are those of the real SDK. What it does at a pool's bounds, in a stockout and with a
// vanished droplet has not been checked against the real service.
package digitalocean

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/digitalocean/godo"

	"github.com/simrun/simrun/providers/fake"
)

const (
	// Cluster is the id of the one cluster.
	Cluster = "simrun"
	// NodeIDLabel holds the id by which the API deletes a node.
	NodeIDLabel = "doks.digitalocean.com/node-id"

	scheme = "digitalocean://"
	pools  = "/v2/kubernetes/clusters/" + Cluster + "/node_pools"
)

// Cloud is the fake. A pool's id is its name.
var Cloud = fake.Define(fake.Spec{
	Name:  "digitalocean",
	Hosts: []string{"api.digitalocean.com"},
	Routes: []fake.Route{
		{Op: "pools.list", Pattern: "GET " + pools, Serve: listPools},
		{Op: "pools.template", Pattern: "GET " + pools + "_template/{group}", Serve: onPool(getTemplate)},
		{Op: "pools.update", Pattern: "PUT " + pools + "/{group}", Serve: onPool(updatePool)},
		{Op: "nodes.delete", Pattern: "DELETE " + pools + "/{group}/nodes/{server}", Serve: onPool(deleteNode)},
	},
	Error:    refuse,
	Identify: identify,
	Profile: fake.Profile{
		ZonePrefix: "nyc1-", Bounds: true, DeclaresGroups: true, Repair: 5 * time.Minute,
		Hidden:      []string{"DIGITALOCEAN_"},
		CloudConfig: `{"cluster_id": "` + Cluster + `", "token": "simrun"}`,
	},
})

func identify(l fake.Launch) fake.Identity {
	return fake.Identity{
		ID: l.UUID, NodeName: fmt.Sprintf("pool-%05d", l.Serial), ProviderID: scheme + strconv.Itoa(100000+l.Serial),
		Labels: map[string]string{NodeIDLabel: l.UUID},
	}
}

func refuse(status int, code, message string) fake.Reply {
	id := cmp.Or(code, strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_"))
	return fake.JSON(status, map[string]string{"id": id, "message": message})
}

func notFound() fake.Reply {
	return refuse(http.StatusNotFound, "", "The resource you requested could not be found.")
}

func onPool(serve func(*fake.Request, *fake.Group) fake.Reply) func(*fake.Request) fake.Reply {
	return func(r *fake.Request) fake.Reply {
		if g := r.Group(r.PathValue("group")); g != nil {
			return serve(r, g)
		}
		return notFound()
	}
}

// The API has no state for a droplet that is powered off.
var states = map[fake.ServerState]string{
	fake.Booting: "provisioning", fake.Running: "running", fake.Stopped: "running", fake.Deleting: "deleting",
}

func describe(g *fake.Group) *godo.KubernetesNodePool {
	pool := &godo.KubernetesNodePool{ID: g.Name(), Name: g.Name(), Count: g.Target(), AutoScale: g.Managed()}
	pool.MinNodes, pool.MaxNodes = g.Bounds()
	for _, s := range g.Servers() {
		pool.Nodes = append(pool.Nodes, &godo.KubernetesNode{
			ID: s.ID, Name: s.NodeName, DropletID: strings.TrimPrefix(s.ProviderID, scheme),
			Status: &godo.KubernetesNodeStatus{State: states[s.State]}, CreatedAt: s.Launched,
		})
	}
	return pool
}

func listPools(r *fake.Request) fake.Reply {
	all := []*godo.KubernetesNodePool{}
	for _, g := range r.Groups() {
		all = append(all, describe(g))
	}
	return fake.JSON(http.StatusOK, map[string][]*godo.KubernetesNodePool{"node_pools": all})
}

func getTemplate(_ *fake.Request, g *fake.Group) fake.Reply {
	node := g.Template()
	offers := node.Status.Allocatable
	resources := &godo.KubernetesNodePoolResources{
		CPU: offers.Cpu().Value(), Memory: offers.Memory().String(), Pods: offers.Pods().Value(),
	}
	template := &godo.KubernetesNodeTemplate{
		Name:        g.Name(),
		Labels:      node.Labels,
		Capacity:    resources,
		Allocatable: resources,
	}
	for _, taint := range node.Spec.Taints {
		template.Taints = append(template.Taints, taint.ToString())
	}
	return fake.JSON(http.StatusOK, map[string]*godo.KubernetesNodeTemplate{"template": template})
}

func updatePool(r *fake.Request, g *fake.Group) fake.Reply {
	var change godo.KubernetesNodePoolUpdateRequest
	if err := json.Unmarshal(r.Body, &change); err != nil {
		return refuse(http.StatusBadRequest, "", err.Error())
	} else if change.Count == nil {
		return fake.Unmodelled("a change of anything but a pool's count")
	}
	g.Ask(*change.Count)
	if minimum, maximum := g.Bounds(); *change.Count < minimum || *change.Count > maximum {
		return refuse(http.StatusUnprocessableEntity, "", "count must be between min_nodes and max_nodes")
	}
	g.SetTarget(*change.Count)
	return fake.JSON(http.StatusAccepted, map[string]*godo.KubernetesNodePool{"node_pool": describe(g)})
}

func deleteNode(r *fake.Request, g *fake.Group) fake.Reply {
	server, found := g.Server(r.PathValue("server"))
	switch {
	case !found:
		return notFound()
	case r.URL.Query().Get("replace") == "1":
		g.Replace(server.ID)
	default:
		g.Remove(server.ID)
	}
	return fake.Reply{Status: http.StatusAccepted}
}
