package magnum_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/clusters"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/nodegroups"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stackresources"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	fakemagnum "github.com/simrun/simrun/providers/fake/magnum"
	"github.com/simrun/simrun/scenarios"
)

func TestLogin(t *testing.T) {
	b := start(t, scenario(nil))
	with := func(change func(*gophercloud.AuthOptions)) error {
		auth := credentials()
		change(&auth)
		_, err := b.logIn(auth)
		return err
	}
	assert.NoError(t, with(func(a *gophercloud.AuthOptions) {
		a.IdentityEndpoint = "https://openstack.simrun.invalid:5000/identity"
	}))
	assert.NoError(t, with(func(a *gophercloud.AuthOptions) {
		a.UserID, a.Username, a.DomainName = "", fakemagnum.UserID, "Default"
		a.Scope = &gophercloud.AuthScope{ProjectName: wellknown.Cluster, DomainName: "Default"}
	}))
	requireRefusal(
		t,
		with(func(a *gophercloud.AuthOptions) { a.Password = "wrong" }),
		http.StatusUnauthorized,
		"requires authentication",
	)
	requireRefusal(
		t,
		with(func(a *gophercloud.AuthOptions) { a.Scope.TrustID = "other" }),
		http.StatusNotFound,
		"Could not find trust",
	)
}

func TestAnExpiredTokenCostsOneLoginAndOneReplay(t *testing.T) {
	b := start(t, scenario(nil))
	b.Wait(59 * time.Minute)
	b.group("workers")
	require.Len(t, b.Requests("keystone.tokens.create"), 1)
	b.Wait(time.Minute)
	b.resize(6)
	assert.Len(t, b.Requests("keystone.tokens.create"), 2)
	assert.Equal(t, []string{"workers node_count=6 (no valid token)", "workers node_count=6"}, b.Requests("magnum.resize"))
}

func TestStaleReadsOutliveTheFirstToken(t *testing.T) {
	sc := scenario(map[string]string{"magnum.tokenLife": "5m"})
	stale := scenarios.StaleReads{Op: "cloud.read", Lag: time.Minute}
	sc.Timeline = []scenarios.Step{{StaleReads: &stale}}
	b := start(t, sc)
	b.Gateway.AddStaleness(&gateway.Staleness{StaleReads: stale, Span: &world.Fault{}})
	b.group("workers")
	b.Wait(10 * time.Minute)
	b.resize(6)
	assert.Equal(t, 5, b.group("workers").NodeCount)
	b.Wait(61 * time.Second)
	assert.Equal(t, 6, b.group("workers").NodeCount)
}

func TestCluster(t *testing.T) {
	b := start(t, scenario(nil))
	byName, err := clusters.Get(t.Context(), b.magnum, wellknown.Cluster).Extract()
	require.NoError(t, err)
	assert.Equal(t, "CREATE_COMPLETE", byName.Status)
	b.resize(6)
	byID, err := clusters.Get(t.Context(), b.magnum, byName.UUID).Extract()
	require.NoError(t, err)
	assert.Equal(t, []string{wellknown.Cluster, "UPDATE_IN_PROGRESS"}, []string{byID.Name, byID.Status})
	assert.Equal(t, 6, byID.NodeCount)
	requireRefusal(
		t,
		clusters.Get(t.Context(), b.magnum, "other").Err,
		http.StatusNotFound,
		"Cluster other could not be found",
	)
}

func TestListingPagesAndHasNoBounds(t *testing.T) {
	other := scenariofile.DefaultGroup("other", 1)
	other.Managed = false
	for pageSize, pages := range map[int]int{0: 1, 1: 4, 2: 2} {
		sc := scenario(nil, other)
		sc.API.PageSize = pageSize
		b := start(t, sc)
		all, err := nodegroups.List(b.magnum, wellknown.Cluster, nil).AllPages(t.Context())
		require.NoError(t, err)
		groups, err := nodegroups.ExtractNodeGroups(all)
		require.NoError(t, err)
		var roles []string
		for _, g := range groups {
			roles = append(roles, g.Name+":"+g.Role)
			assert.Nil(t, g.MaxNodeCount)
		}
		assert.Equal(t, []string{"default-master:master", "workers:worker", "other:bystander"}, roles)
		assert.Len(t, b.Requests("magnum.nodegroups.list"), pages)
		assert.True(t, b.World.Group("other").SeenBy(b.World.Programs[0]).Group.Ever)
	}
}

func TestOnlyANodeGroupsOwnPageShowsItsBounds(t *testing.T) {
	b := start(t, scenario(nil))
	minions := b.minions()
	for name, read := range map[string]func() error{
		"the listing": func() error {
			_, err := nodegroups.List(b.magnum, wellknown.Cluster, nil).AllPages(t.Context())
			return err
		},
		"the members' stack": func() error { return stacks.Get(t.Context(), b.heat, minions.Name, minions.ID).Err },
		"its resources": func() error {
			_, err := stackresources.List(b.heat, minions.Name, minions.ID, nil).AllPages(t.Context())
			return err
		},
	} {
		b.Wait(time.Minute)
		before, bounds := b.World.Now(), b.workers.SeenBy(b.World.Programs[0]).Bounds
		require.NoError(t, read(), name)
		assert.Greater(t, b.workers.SeenBy(b.World.Programs[0]).Group.Of, before, name)
		assert.Equal(t, bounds, b.workers.SeenBy(b.World.Programs[0]).Bounds, name)

		before = b.World.Now()
		b.group("workers")
		assert.Greater(t, b.workers.SeenBy(b.World.Programs[0]).Bounds.Of, before)
	}
}

func TestMicroversions(t *testing.T) {
	sc := scenario(nil)
	sc.Groups[0].Min = 0
	b := start(t, sc)
	use := func(version string) { b.magnum.MoreHeaders[versionHeader] = "container-infra " + version }
	use("1.6")
	requireRefusal(t, b.tryResize("workers", 4), http.StatusNotAcceptable, "1.7")
	use("1.7")
	b.resize(4)
	requireRefusal(
		t,
		nodegroups.Get(t.Context(), b.magnum, wellknown.Cluster, "workers").Err,
		http.StatusNotAcceptable,
		"1.9",
	)
	use("1.9")
	requireRefusal(t, b.tryResize(b.group("workers").UUID, 0), http.StatusBadRequest, "zero")
	use("1.12")
	requireRefusal(t, b.tryResize("workers", 0), http.StatusNotAcceptable, "1.11")
	use("1.10")
	b.resize(0)
	b.Wait(time.Minute)
	assert.Equal(t, map[string]any{}, b.refs(), "null would panic cluster-autoscaler")
}

func TestANodeLeadsToItsMember(t *testing.T) {
	b := start(t, scenario(nil))
	own, err := stacks.Find(t.Context(), b.heat, b.group("workers").StackID).Extract()
	require.NoError(t, err)
	node := b.World.Node(own.Name + "-node-3")
	require.NotNil(t, node)
	id := b.refs()["3"].(string)
	assert.Regexp(t, `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`, id)
	assert.Equal(t, "openstack:///"+id, node.ProviderID)
	assert.Equal(t, "workers", node.Labels["magnum.openstack.org/nodegroup"])
	assert.Equal(t, "worker", node.Labels["magnum.openstack.org/role"])

	requireRefusal(t, stacks.Get(t.Context(), b.heat, "other", own.ID).Err, http.StatusNotFound, "EntityNotFound")
	requireRefusal(
		t,
		stackresources.Get(t.Context(), b.heat, own.Name, own.ID, "other").Err,
		http.StatusNotFound,
		"ResourceNotFound",
	)
}

func TestAnEmptyGroupDescribesItsNodes(t *testing.T) {
	big := scenariofile.DefaultGroup("big", 0)
	big.CPU, big.Memory, big.Labels, big.Zones = 7500, 30<<30, map[string]string{"team": "ml"}, []string{"b"}
	b := start(t, scenario(nil, big))
	group := b.group("big")
	assert.Subset(t, group.Labels, map[string]string{"team": "ml", wellknown.GroupLabel: "big", wellknown.ZoneLabel: "b"})
	flavor, err := flavors.Get(t.Context(), b.nova, group.FlavorID).Extract()
	require.NoError(t, err)
	assert.Equal(t, []int{8, 30 << 10}, []int{flavor.VCPUs, flavor.RAM})
	requireRefusal(t, flavors.Get(t.Context(), b.nova, "other").Err, http.StatusNotFound, "itemNotFound")
}

func TestNovaKnowsWhatHeatDoesNot(t *testing.T) {
	b := start(t, scenario(nil))
	b.Destroy("workers-0")
	b.Do(func() { b.World.PowerOff(b.World.Server("workers-1")) })
	requireRefusal(t, servers.Get(t.Context(), b.nova, b.id("workers-0")).Err, http.StatusNotFound, "itemNotFound")
	for name, status := range map[string]string{"workers-1": "SHUTOFF", "workers-2": "ACTIVE"} {
		server, err := servers.Get(t.Context(), b.nova, b.id(name)).Extract()
		require.NoError(t, err)
		assert.Equal(t, status, server.Status)
	}
}

func TestEachServiceFailsInItsOwnWords(t *testing.T) {
	for _, test := range []struct {
		fault  scenarios.APIFault
		status int
		text   string
	}{
		{scenarios.APIFault{Op: "magnum.resize", Effect: scenarios.EffectError}, 500, `{"errors":[{"request_id":"","code":"server","status":500`},
		{scenarios.APIFault{Op: "cloud.write", Effect: scenarios.EffectConflict}, 409, `"code":"client","status":409`},
		{scenarios.APIFault{Op: "magnum.*", Effect: scenarios.EffectError, Group: "workers", Status: 503, Code: "down"}, 503, `"code":"down"`},
		{scenarios.APIFault{Op: "heat.*", Effect: scenarios.EffectError}, 500, `"type":"HTTPInternalServerError"`},
		{scenarios.APIFault{Op: "heat.*", Effect: scenarios.EffectConflict, Code: "ActionInProgress"}, 409, `"type":"ActionInProgress"`},
		{scenarios.APIFault{Op: "nova.*", Effect: scenarios.EffectThrottle}, 429, `{"overLimit":{"code":429`},
		{scenarios.APIFault{Op: "nova.*", Effect: scenarios.EffectError}, 500, `{"computeFault":`},
		{scenarios.APIFault{Op: "keystone.*", Effect: scenarios.EffectError}, 500, `{"error":{"code":500`},
	} {
		b := start(t, scenario(nil))
		group := b.group("workers")
		b.Fail(test.fault)
		var err error
		switch service, _, _ := strings.Cut(test.fault.Op, "."); service {
		case "heat":
			err = stacks.Find(t.Context(), b.heat, group.StackID).Err
		case "nova":
			err = flavors.Get(t.Context(), b.nova, group.FlavorID).Err
		case "keystone":
			_, err = b.logIn(credentials())
		default:
			err = b.tryResize("workers", 6)
		}
		requireRefusal(t, err, test.status, test.text)
		assert.Equal(t, 5, b.workers.Target)
	}
}

func TestAnUnknownRequestEndsTheRun(t *testing.T) {
	for text, send := range map[string]func(*bench) error{
		"no such operation": func(b *bench) error {
			return nodegroups.Delete(t.Context(), b.magnum, wellknown.Cluster, "workers").Err
		},
		`"sort_key" is not modelled`: func(b *bench) error {
			_, err := nodegroups.List(b.magnum, wellknown.Cluster, nodegroups.ListOpts{SortKey: "name"}).AllPages(t.Context())
			return err
		},
		"control plane's stack": func(b *bench) error { return stacks.Find(t.Context(), b.heat, b.group("default-master").StackID).Err },
	} {
		b := start(t, scenario(nil))
		require.Error(t, send(b))
		assert.ErrorContains(t, b.Gateway.Err(), text)
	}
}
