package magnum_test

import (
	"flag"
	"net/http"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/clusters"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/nodegroups"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stackresources"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/magnum"
	"github.com/simrun/simrun/scenarios"
)

const versionHeader = "OpenStack-API-Version"

type bench struct {
	*faketest.Bench
	*faketest.History
	t                  *testing.T
	workers            *world.Group
	magnum, heat, nova *gophercloud.ServiceClient
}

// scenario has a group of five workers, with a minimum of one.
func scenario(model map[string]string, others ...scenarios.Group) *scenarios.Scenario {
	workers := scenariofile.DefaultGroup("workers", 5)
	workers.Min = 1
	return &scenarios.Scenario{
		Cloud:  scenarios.Magnum,
		Seed:   1,
		Model:  model,
		Groups: append([]scenarios.Group{workers}, others...),
	}
}

func credentials() gophercloud.AuthOptions {
	return gophercloud.AuthOptions{
		IdentityEndpoint: magnum.AuthURL,
		AllowReauth:      true,
		UserID:           magnum.UserID,
		Password:         magnum.Password,
		Scope:            &gophercloud.AuthScope{TrustID: magnum.TrustID},
	}
}

func start(t *testing.T, sc *scenarios.Scenario) *bench {
	t.Helper()
	b := &bench{t: t, Bench: faketest.New(sc, cloud.Of(magnum.Cloud()))}
	w := b.World
	b.workers = w.Group("workers")
	b.History = faketest.Record(w)

	session, err := b.logIn(credentials())
	require.NoError(t, err)
	in := func(name string) gophercloud.EndpointOpts {
		return gophercloud.EndpointOpts{Name: name, Region: magnum.Region}
	}
	b.magnum, err = openstack.NewContainerInfraV1(session, in("magnum"))
	require.NoError(t, err)
	b.magnum.MoreHeaders = map[string]string{versionHeader: "container-infra latest"}
	b.heat, err = openstack.NewOrchestrationV1(session, in("heat"))
	require.NoError(t, err)
	b.nova, err = openstack.NewComputeV2(session, in("nova"))
	require.NoError(t, err)
	return b
}

func (b *bench) logIn(auth gophercloud.AuthOptions) (*gophercloud.ProviderClient, error) {
	session, err := openstack.NewClient(auth.IdentityEndpoint)
	require.NoError(b.t, err)
	session.HTTPClient = http.Client{Transport: b.Bench}
	return session, openstack.Authenticate(b.t.Context(), session, auth)
}

func (b *bench) group(name string) *nodegroups.NodeGroup {
	b.t.Helper()
	group, err := nodegroups.Get(b.t.Context(), b.magnum, wellknown.Cluster, name).Extract()
	require.NoError(b.t, err)
	return group
}

func (b *bench) tryResize(group string, count int, remove ...string) error {
	_, err := clusters.Resize(b.t.Context(), b.magnum, wellknown.Cluster, clusters.ResizeOpts{NodeCount: &count, NodeGroup: group, NodesToRemove: remove}).
		Extract()
	return err
}

func (b *bench) resize(count int, remove ...string) {
	b.t.Helper()
	require.NoError(b.t, b.tryResize("workers", count, remove...))
}

// minions finds the workers' resource group as cluster-autoscaler does.
func (b *bench) minions() *stacks.RetrievedStack {
	b.t.Helper()
	ctx := b.t.Context()
	own, err := stacks.Find(ctx, b.heat, b.group("workers").StackID).Extract()
	require.NoError(b.t, err)
	resource, err := stackresources.Get(ctx, b.heat, own.Name, own.ID, "kube_minions").Extract()
	require.NoError(b.t, err)
	minions, err := stacks.Find(ctx, b.heat, resource.PhysicalID).Extract()
	require.NoError(b.t, err)
	return minions
}

func (b *bench) refs() map[string]any {
	b.t.Helper()
	outputs := b.minions().Outputs
	require.Len(b.t, outputs, 1)
	require.Equal(b.t, "refs_map", outputs[0]["output_key"])
	refs, _ := outputs[0]["output_value"].(map[string]any)
	return refs
}

func (b *bench) members() map[string]stackresources.Resource {
	b.t.Helper()
	minions := b.minions()
	pages, err := stackresources.List(b.heat, minions.Name, minions.ID, nil).AllPages(b.t.Context())
	require.NoError(b.t, err)
	resources, err := stackresources.ExtractResources(pages)
	require.NoError(b.t, err)
	members := map[string]stackresources.Resource{}
	for _, resource := range resources {
		members[resource.Name] = resource
	}
	return members
}

// inside returns the statuses of a member's server and of its configuration.
func (b *bench) inside(index string) [2]string {
	b.t.Helper()
	resources, err := stackresources.Find(b.t.Context(), b.heat, b.members()[index].PhysicalID).Extract()
	require.NoError(b.t, err)
	status := map[string]string{}
	for _, resource := range resources {
		status[resource.Name] = resource.Status
	}
	return [2]string{status["kube-minion"], status["node_config_deployment"]}
}

func (b *bench) id(server string) string { return b.World.Server(server).ID }

// wrongVictims lists the working servers that the client removed without choosing them.
func (b *bench) wrongVictims() (names []string) {
	for _, c := range b.Changes(world.DeletionBegan) {
		if c.Was.Working && !c.Removal.Chosen && c.Cause.Actor == world.Autoscaler {
			names = append(names, c.Server.Name)
		}
	}
	return names
}

func requireRefusal(t *testing.T, err error, status int, text string) {
	t.Helper()
	var refusal gophercloud.ErrUnexpectedResponseCode
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, status, refusal.Actual)
	require.Contains(t, string(refusal.Body), text)
}

// TestMain seeds the property test, unless the command line gives another seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
