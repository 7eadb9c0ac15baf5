package magnum

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/clusters"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/nodegroups"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stackresources"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

const (
	serverPrefix = "openstack:///"
	// conductorTime is allowed for a resize to take effect, since Magnum answers before it acts.
	conductorTime = 5 * time.Second
)

type stack struct{ name, id string }

type group struct {
	*provider
	name       string
	discovered bool

	last *nodegroups.NodeGroup
	// own is the group's stack, and minions the one nested in it that holds its members.
	own, minions stack
}

func (g *group) Read(ctx context.Context) (nodegroup.State, error) {
	if err := g.login(ctx); err != nil {
		return nodegroup.State{}, err
	}
	found, err := nodegroups.Get(ctx, g.magnum, wellknown.Cluster, g.name).Extract()
	if gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
		return nodegroup.State{}, nil
	}
	if err != nil || strings.HasPrefix(found.Status, "DELETE") || g.discovered && found.MaxNodeCount == nil {
		return nodegroup.State{}, err
	}
	g.last = found
	state := nodegroup.State{Target: found.NodeCount, Bounds: catalog.Range{Min: found.MinNodeCount, Max: math.MaxInt}}
	if found.MaxNodeCount != nil {
		state.Bounds.Max = *found.MaxNodeCount
	}
	state.Members, err = g.members(ctx)
	return state, err
}

func (g *group) findStacks(ctx context.Context) error {
	own, err := stacks.Find(ctx, g.heat, g.last.StackID).Extract()
	if err != nil {
		return err
	}
	resource, err := stackresources.Get(ctx, g.heat, own.Name, own.ID, "kube_minions").Extract()
	if err != nil {
		return err
	}
	minions, err := stacks.Find(ctx, g.heat, resource.PhysicalID).Extract()
	if err != nil {
		return err
	}
	g.own, g.minions = stack{own.Name, own.ID}, stack{minions.Name, minions.ID}
	return nil
}

func (g *group) members(ctx context.Context) ([]nodegroup.Member, error) {
	if g.own.id != g.last.StackID {
		if err := g.findStacks(ctx); err != nil {
			return nil, err
		}
	}
	pages, err := stackresources.List(g.heat, g.minions.name, g.minions.id, nil).AllPages(ctx)
	if err != nil {
		return nil, err
	}
	resources, err := stackresources.ExtractResources(pages)
	if err != nil {
		return nil, err
	}
	servers, err := g.servers(ctx)
	if err != nil {
		return nil, err
	}
	var members []nodegroup.Member
	for _, resource := range resources {
		m := nodegroup.Member{Key: resource.Name}
		m.ID, m.NodeName = "fake:///"+g.last.UUID+"/"+m.Key, g.own.name+"-node-"+m.Key
		// Until a member has a server, Heat maps it to the name of the server's resource.
		if server := servers[m.Key]; server != "" && server != "kube-minion" {
			m.ID = serverPrefix + server
		}
		switch status := resource.Status; {
		case strings.HasPrefix(status, "DELETE"):
			m.State = loop.Deleting
		case strings.HasSuffix(status, "FAILED"):
			m.State = loop.Failed
		case status == "INIT_COMPLETE" || status == "CREATE_IN_PROGRESS":
			m.State, m.Booting = loop.Creating, strings.HasPrefix(m.ID, serverPrefix)
		}
		members = append(members, m)
	}
	slices.SortFunc(members, func(a, b nodegroup.Member) int {
		return cmp.Or(cmp.Compare(len(a.Key), len(b.Key)), cmp.Compare(a.Key, b.Key))
	})
	return members, nil
}

// servers returns the id of each member's server, by the member's index.
func (g *group) servers(ctx context.Context) (map[string]string, error) {
	minions, err := stacks.Get(ctx, g.heat, g.minions.name, g.minions.id).Extract()
	if err != nil {
		return nil, err
	}
	servers := map[string]string{}
	for _, output := range minions.Outputs {
		if refs, ok := output["output_value"].(map[string]any); ok && output["output_key"] == "refs_map" {
			for index, server := range refs {
				servers[index], _ = server.(string)
			}
		}
	}
	return servers, nil
}

func (g *group) Template(ctx context.Context) (*corev1.Node, error) {
	flavor, err := flavors.Get(ctx, g.nova, g.last.FlavorID).Extract()
	if err != nil {
		return nil, err
	}
	return nodegroup.Template{
		CPU:     strconv.Itoa(flavor.VCPUs),
		Memory:  strconv.Itoa(flavor.RAM) + "Mi",
		Labels:  g.last.Labels,
		Partial: true,
	}.Node()
}

func (g *group) Grow(ctx context.Context, target, delta int) error {
	return g.resize(ctx, target+delta, nil)
}

// Remove names members by index, which Heat can resolve whatever has become of their servers.
func (g *group) Remove(ctx context.Context, target int, victims []nodegroup.Member) ([]nodegroup.Member, error) {
	var names []string
	var named []nodegroup.Member
	for _, victim := range victims {
		if g.defects.Has(defect.EmptyID) && victim.Nodeless && strings.HasPrefix(victim.ID, serverPrefix) {
			names = append(names, "")
			continue
		}
		names, named = append(names, victim.Key), append(named, victim)
	}
	if err := g.resize(ctx, target-len(victims), names); err != nil {
		return nil, err
	}
	return named, nil
}

func (g *group) resize(ctx context.Context, count int, remove []string) error {
	opts := clusters.ResizeOpts{NodeCount: &count, NodeGroup: g.last.UUID, NodesToRemove: remove}
	if err := clusters.Resize(ctx, g.magnum, wellknown.Cluster, opts).Err; err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-time.After(conductorTime):
	}
	return nil
}
