package gce_test

import (
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"google.golang.org/api/compute/v1"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/gce"
	"github.com/simrun/simrun/scenarios"
)

func (b *bench) groupsIn(zone, filter string) (names []string) {
	b.t.Helper()
	require.NoError(
		b.t,
		b.api.InstanceGroups.List(project, zone).
			Filter(filter).
			Pages(b.t.Context(), func(page *compute.InstanceGroupList) error {
				for _, g := range page.Items {
					assert.Equal(
						b.t,
						"https://www.googleapis.com/compute/v1/projects/simrun/zones/"+zone+"/instanceGroups/"+g.Name,
						g.SelfLink,
					)
					names = append(names, g.Name)
				}
				return nil
			}),
	)
	return names
}

func TestMetadataReportsTheFirstGroupsZone(t *testing.T) {
	sc := scenario(nil, inZone("other", "b", 1))
	sc.Groups[0].Zones = []string{"c"}
	b := start(t, sc)
	t.Setenv("GCE_METADATA_HOST", "any-host.invalid:8080")
	for key, want := range map[string]string{"instance/zone": "projects/123456789012/zones/us-central1-c", "project/project-id": project} {
		got, err := b.metadata.GetWithContext(t.Context(), key)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	response, err := (&http.Client{Transport: b.Bench}).Get(
		"http://" + wellknown.MetadataHost + "/computeMetadata/v1/instance/zone",
	)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusForbidden, response.StatusCode)
	assert.Equal(t, "Google", response.Header.Get("Metadata-Flavor"))
}

func TestATokenExpires(t *testing.T) {
	b := start(t, scenario(nil))
	b.manager()
	b.renewAt = world.Never
	b.Wait(59 * time.Minute)
	b.manager()
	b.Wait(time.Minute)
	requireRefusal(t, b.tryResize(4), http.StatusUnauthorized, "authError")
	b.renewAt = 0
	assert.Equal(t, int64(3), b.manager().TargetSize)
}

func TestAListShowsOneZone(t *testing.T) {
	b := start(t, scenario(nil, inZone("pool-a", "a", 1), inZone("pool-x", "x", 1)))
	assert.Equal(t, []string{"pool-a"}, b.groupsIn(zoneA, "name eq ^pool-.+"))
	assert.True(t, b.World.Group("pool-a").SeenBy(b.World.Programs[0]).Group.Ever)
	assert.False(t, b.World.Group("pool-x").SeenBy(b.World.Programs[0]).Group.Ever)
	assert.False(t, b.workers.SeenBy(b.World.Programs[0]).Group.Ever)

	region, err := b.api.Regions.Get(project, gce.Region).Do()
	require.NoError(t, err)
	var found []string
	for _, zone := range region.Zones {
		found = append(found, b.groupsIn(path.Base(zone), "name eq ^pool-.+")...)
	}
	assert.Len(t, region.Zones, 5)
	assert.Equal(t, []string{"pool-a", "pool-x"}, found)
}

func TestFilters(t *testing.T) {
	b := start(t, scenario(nil, inZone("pool", "a", 0), inZone("pool-b", "a", 0)))
	for filter, want := range map[string]string{
		"":                      "pool pool-b workers",
		"name eq ^pool.+":       "pool-b",
		"name eq pool":          "pool",
		"name eq pool|pool-b":   "pool pool-b",
		`name eq "po.*"`:        "pool pool-b",
		`(name ne 'po.*')`:      "workers",
		`name = "pool"`:         "pool",
		"name!=pool":            "pool-b workers",
		"name eq nothing-at-al": "",
	} {
		assert.Equal(t, want, strings.Join(b.groupsIn(zoneA, filter), " "), filter)
	}
	requireRefusal(
		t,
		errorOf(b.api.InstanceGroups.List(project, zoneA).Filter("name eq [").Do()),
		http.StatusBadRequest,
		"invalid",
	)
}

func TestPaging(t *testing.T) {
	for paginated, pages := range map[string]int{"false": 1, "true": 2} {
		sc := scenario(map[string]string{"gce.paginated": paginated}, inZone("one", "a", 1), inZone("two", "a", 1))
		sc.API.PageSize = 2
		b := start(t, sc)
		assert.Equal(t, []string{"one", "two", "workers"}, b.groupsIn(zoneA, ""))
		assert.Len(t, b.Requests("gce.instanceGroups.list"), 2)
		assert.Len(t, b.members(), 3)
		assert.Len(t, b.Requests("*.listManagedInstances"), pages)
		assert.Equal(t, paginated == "true", b.manager().ListManagedInstancesResults == "PAGINATED")

		first, err := b.api.InstanceGroupManagers.List(project, zoneA).MaxResults(1).Do()
		require.NoError(t, err)
		b.Do(func() { b.Cloud.DeleteGroup(b.World.Group("one")) })
		b.Wait(time.Minute)
		second, err := b.api.InstanceGroupManagers.List(project, zoneA).PageToken(first.NextPageToken).Do()
		require.NoError(t, err)
		assert.Equal(t, "two", second.Items[0].Name, "a deletion shifts no page")
		requireRefusal(
			t,
			errorOf(b.api.InstanceGroupManagers.List(project, zoneA).MaxResults(501).Do()),
			http.StatusBadRequest,
			"invalid",
		)
		requireRefusal(
			t,
			errorOf(b.api.InstanceGroupManagers.List(project, zoneA).PageToken("x").Do()),
			http.StatusBadRequest,
			"invalid",
		)
	}
}

func TestWhatDoesNotExist(t *testing.T) {
	b := start(t, scenario(nil))
	for _, err := range []error{
		errorOf(b.api.Regions.Get(project, zoneA).Do()),
		errorOf(b.api.InstanceGroupManagers.Get(project, zoneB, "workers").Do()),
		errorOf(b.api.InstanceGroupManagers.Get("other", zoneA, "workers").Do()),
		errorOf(b.api.InstanceTemplates.Get(project, "other").Do()),
		errorOf(b.api.MachineTypes.Get(project, zoneA, "other").Do()),
		errorOf(b.api.Instances.Get(project, zoneA, "other").Do()),
		errorOf(b.api.ZoneOperations.Wait(project, zoneA, "other").Do()),
	} {
		requireRefusal(t, err, http.StatusNotFound, "notFound")
	}
	requireRefusal(t, errorOf(b.api.InstanceGroups.List(project, gce.Region).Do()), http.StatusBadRequest, "invalid")
	b = start(t, scenario(map[string]string{"gce.unknownZoneStatus": "404"}))
	requireRefusal(t, errorOf(b.api.InstanceGroups.List(project, gce.Region).Do()), http.StatusNotFound, "notFound")
}

func TestInstancesAreTheVMsThatExist(t *testing.T) {
	b := start(t, scenario(nil))
	b.Begin(world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity})
	b.create("refused")
	b.Destroy("workers-0")
	list, err := b.api.Instances.List(project, zoneA).Filter("").Do()
	require.NoError(t, err)
	require.Len(t, list.Items, 2)
	vm, err := b.api.Instances.Get(project, zoneA, b.name("workers-1")).Do()
	require.NoError(t, err)
	assert.Equal(t, b.members()[1].Instance, vm.SelfLink)
	assert.Equal(t, b.members()[1].Id, vm.Id)
	assert.Equal(t, "RUNNING", vm.Status)
	assert.Equal(t, "created-by", list.Items[0].Metadata.Items[0].Key)
	assert.Equal(
		t,
		"projects/123456789012/zones/us-central1-a/instanceGroupManagers/workers",
		*list.Items[0].Metadata.Items[0].Value,
	)
	requireRefusal(
		t,
		errorOf(b.api.Instances.Get(project, zoneA, b.name("workers-0")).Do()),
		http.StatusNotFound,
		"notFound",
	)
}

func TestNoBaseNameStartsWithAnother(t *testing.T) {
	long := strings.Repeat("x", 62)
	b := start(t, scenario(nil, inZone("workers-big", "a", 1), inZone(long+"a", "a", 1), inZone(long+"b", "a", 1)))
	list, err := b.api.InstanceGroupManagers.List(project, zoneA).Do()
	require.NoError(t, err)
	for _, m := range list.Items {
		for _, g := range b.World.Groups {
			name := g.Servers[0].NodeName
			assert.Equal(t, g.Name == m.Name, strings.HasPrefix(name, m.BaseInstanceName))
			assert.LessOrEqual(t, len(name), 63)
		}
	}
}

func TestOperations(t *testing.T) {
	b := start(t, scenario(nil))
	op := b.create("new")
	assert.Equal(t, b.manager().SelfLink, op.TargetLink)
	polled, err := b.api.ZoneOperations.Get(project, zoneA, op.Name).Do()
	require.NoError(t, err)
	assert.Equal(t, "RUNNING", polled.Status)
	waited, err := b.api.ZoneOperations.Wait(project, zoneA, op.Name).Do()
	require.NoError(t, err)
	assert.Equal(t, "DONE", waited.Status)
	assert.Equal(t, 2*time.Second, b.World.Now().Truncate(time.Second))
	assert.Equal(t, "CREATING/PROVISIONING", b.state("new"), "DONE does not mean that the VM runs")
}

func TestWaitGivesUpAfterTwoMinutes(t *testing.T) {
	b := start(t, scenario(map[string]string{"gce.operationTime": "3m"}))
	op := b.create("new")
	for _, want := range []string{"RUNNING", "DONE"} {
		waited, err := b.api.ZoneOperations.Wait(project, zoneA, op.Name).Do()
		require.NoError(t, err)
		assert.Equal(t, want, waited.Status)
		assert.Equal(t, 4, b.workers.Target)
	}
}

func TestARequestIDMakesARetryHarmless(t *testing.T) {
	b := start(t, scenario(nil))
	b.Fail(scenarios.APIFault{Op: "cloud.write", Effect: scenarios.EffectLostReply, Count: 1})
	request := &compute.InstanceGroupManagersCreateInstancesRequest{Instances: []*compute.PerInstanceConfig{{Name: "new"}}}
	call := b.api.InstanceGroupManagers.CreateInstances(project, zoneA, "workers", request).
		RequestId(b.World.UUID("request"))
	requireRefusal(t, errorOf(call.Do()), http.StatusInternalServerError, "backendError")
	require.NoError(t, errorOf(call.Do()))
	assert.Equal(t, 4, b.workers.Target)
}

func TestATemplateDescribesTheGroupsNodes(t *testing.T) {
	sc := scenario(nil)
	g := &sc.Groups[0]
	g.CPU, g.Labels = 3920, map[string]string{"team": "ml"}
	g.Taints = []scenarios.Taint{{Key: "gpu", Effect: "NoSchedule"}, {Key: "team", Value: "ml", Effect: "NoExecute"}}
	b := start(t, sc)
	template, err := b.api.InstanceTemplates.Get(project, path.Base(b.manager().InstanceTemplate)).Do()
	require.NoError(t, err)
	assert.True(t, template.Properties.Disks[0].Boot)
	assert.Equal(t, int64(100), template.Properties.Disks[0].InitializeParams.DiskSizeGb)
	machine, err := b.api.MachineTypes.Get(project, zoneA, template.Properties.MachineType).Do()
	require.NoError(t, err)
	assert.Equal(t, []int64{4, 17 << 10}, []int64{machine.GuestCpus, machine.MemoryMb})
	assert.Equal(t, machine.Name, b.workers.Servers[0].Node.Labels["node.kubernetes.io/instance-type"])

	item := template.Properties.Metadata.Items[0]
	require.Equal(t, "kube-env", item.Key)
	var env map[string]string
	require.NoError(t, yaml.Unmarshal([]byte(*item.Value), &env))
	assert.Subset(t, strings.Split(env["AUTOSCALER_ENV_VARS"], ";"), []string{
		"os=linux",
		"node_labels=kubernetes.io/arch=amd64,kubernetes.io/os=linux,simrun/group=workers,team=ml,topology.kubernetes.io/zone=us-central1-a",
		"node_taints=gpu=:NoSchedule,team=ml:NoExecute",
		// 17Gi, less 16Gi for pods, 100Mi for eviction and the 401,042,571 bytes that cluster-autoscaler expects the kernel to take.
		"kube_reserved=cpu=80m,memory=567841653",
	})
}

func TestFaults(t *testing.T) {
	for _, test := range []struct {
		fault  scenarios.APIFault
		model  map[string]string
		status int
		reason string
	}{
		{scenarios.APIFault{Effect: scenarios.EffectError}, nil, 500, "backendError"},
		{scenarios.APIFault{Effect: scenarios.EffectError, Status: 404, Group: "workers"}, nil, 404, "notFound"},
		{scenarios.APIFault{Effect: scenarios.EffectError, Status: 403, Code: "quotaExceeded"}, nil, 403, "quotaExceeded"},
		{scenarios.APIFault{Effect: scenarios.EffectConflict}, nil, 409, "conflict"},
		{scenarios.APIFault{Effect: scenarios.EffectThrottle}, nil, 403, "rateLimitExceeded"},
		{scenarios.APIFault{Effect: scenarios.EffectThrottle}, map[string]string{"gce.throttleStatus": "429"}, 429, "rateLimitExceeded"},
	} {
		b := start(t, scenario(test.model))
		test.fault.Op = "cloud.write"
		b.Fail(test.fault)
		requireRefusal(t, b.tryResize(4), test.status, test.reason)
		assert.Len(t, b.members(), 3, "listManagedInstances is a read, though it is a POST")
	}
}

func TestAnUnknownRequestEndsTheRun(t *testing.T) {
	for text, send := range map[string]func(*compute.Service) error{
		"no such operation": func(api *compute.Service) error {
			return errorOf(api.RegionInstanceGroupManagers.List(project, gce.Region).Do())
		},
		`"orderBy" is not modelled`: func(api *compute.Service) error {
			return errorOf(api.Instances.List(project, zoneA).OrderBy("name").Do())
		},
		"only one comparison of name": func(api *compute.Service) error {
			return errorOf(api.Instances.List(project, zoneA).Filter("status = RUNNING").Do())
		},
	} {
		b := start(t, scenario(nil))
		require.Error(t, send(b.api))
		assert.ErrorContains(t, b.Gateway.Err(), text)
	}
}

func TestCheck(t *testing.T) {
	require.Empty(t, cloud.Of(gce.Cloud()).Check(scenario(nil, inZone("pool-1", zoneB, 1))))
	for text, g := range map[string]scenarios.Group{
		"refuses the group name": inZone("Pool_1", "a", 1),
		"is not in us-central1":  inZone("pool", "europe-west1-b", 1),
		"are the same zone":      inZone("pool", zoneA, 1),
	} {
		problems := cloud.Of(gce.Cloud()).Check(scenario(nil, g))
		require.Len(t, problems, 1)
		assert.Contains(t, problems[0].Message, text)
		assert.Contains(t, problems[0].Path, "groups[1].")
	}
}
