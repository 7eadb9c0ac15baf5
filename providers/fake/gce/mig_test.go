package gce_test

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestStagesOfANewInstance(t *testing.T) {
	b := start(t, scenario(nil))
	b.create("new")
	m := b.manager()
	assert.Equal(t, []int64{4, 3, 1}, []int64{m.TargetSize, m.CurrentActions.None, m.CurrentActions.Creating})
	assert.False(t, m.Status.IsStable)
	for _, want := range []string{"CREATING/PROVISIONING", "CREATING/STAGING", "NONE/RUNNING"} {
		assert.Equal(t, want, b.state("new"))
		b.Wait(10 * time.Second)
	}
	assert.True(t, b.manager().Status.IsStable)

	b.Wait(2 * time.Minute)
	node := b.World.Node("new")
	require.NotNil(t, node)
	assert.Equal(t, "gce://simrun/us-central1-a/new", node.ProviderID)
	assert.Equal(t, world.Autoscaler, node.Server.Cause.Actor)
	assert.Equal(t, world.Never, b.World.Next(), "an idle cluster has no events")
}

func TestNothingDependsOnTheNamesThatAClientInvents(t *testing.T) {
	history := func(names ...string) (ids []uint64, removed, writes []string) {
		b := start(t, scenario(nil))
		b.create(names...)
		b.Wait(3 * time.Minute)
		for _, m := range b.members() {
			ids = append(ids, m.Id)
		}
		b.delete(names[1])
		require.NoError(t, b.tryResize(2))
		return ids, b.removed(), b.Requests("cloud.write")
	}
	ids, removed, writes := history("aaa", "mmm", "zzz")
	otherIDs, otherRemoved, otherWrites := history("zzz", "aaa", "mmm")
	assert.Equal(t, ids, otherIDs)
	assert.Equal(t, removed, otherRemoved)
	assert.Equal(t, writes, otherWrites)
	assert.Equal(t, []string{"workers instances=3", "workers instances=[workers-4]", "workers size=2"}, writes)
}

func TestRefusedCreations(t *testing.T) {
	b := start(t, scenario(nil))
	requireRefusal(t, errorOf(b.tryCreate("new", b.name("workers-0"))), http.StatusConflict, "alreadyExists")
	requireRefusal(t, errorOf(b.tryCreate("new", "new")), http.StatusConflict, "alreadyExists")
	requireRefusal(t, errorOf(b.tryCreate("Bad_Name")), http.StatusBadRequest, "invalid")
	requireRefusal(t, errorOf(b.tryCreate()), http.StatusBadRequest, "required")
	requireRefusal(t, errorOf(b.tryCreate(slices.Repeat([]string{"a"}, 1001)...)), http.StatusBadRequest, "invalid")
	assert.Len(t, b.members(), 3)
	assert.Equal(t, 5, b.Changes(world.TargetAsked)[0].To, "the ledger hears of what was asked in vain")

	b = start(t, scenario(map[string]string{"gce.nameInUse": "skips"}))
	b.create("new", b.name("workers-0"))
	assert.Equal(t, 4, b.workers.Target)
}

func TestARefusedLaunchIsTriedWithoutEnd(t *testing.T) {
	for reason, code := range map[string]string{scenarios.Capacity: "ZONE_RESOURCE_POOL_EXHAUSTED", scenarios.Quota: "QUOTA_EXCEEDED"} {
		b := start(t, scenario(nil))
		end := b.Begin(world.Fault{Kind: world.Stockout, Reason: reason})
		b.create("kept", "dropped")
		require.Nil(t, b.members()[3].LastAttempt)
		b.Wait(10 * time.Second)
		assert.Equal(t, code, b.members()[3].LastAttempt.Errors.Errors[0].Code)
		assert.Equal(t, link(zoneA, "kept"), b.members()[3].Instance)
		assert.Zero(t, b.members()[3].Id)

		b.Wait(time.Hour)
		assert.Equal(t, "CREATING/", b.state("kept"))
		b.delete("dropped")
		assert.Equal(t, "workers instances=[(no VM)]", b.Requests("*.deleteInstances")[0])
		end()
		b.Wait(4 * time.Minute)
		assert.Equal(t, "NONE/RUNNING", b.state("kept"))
		assert.Nil(t, b.members()[3].LastAttempt)
		assert.Len(t, b.members(), 4)
		assert.Equal(t, 4, b.workers.Count.Ready)
	}
}

func TestDeletingTwiceIsHarmless(t *testing.T) {
	b := start(t, scenario(nil))
	name := b.name("workers-1")
	release := b.Begin(world.Fault{Kind: world.Hold, Server: b.World.Server("workers-1")})
	require.NoError(t, b.tryDelete(true, link(zoneA, name), "zones/"+zoneA+"/instances/"+name, link(zoneA, "stranger")))
	assert.Equal(t, int64(2), b.manager().TargetSize)
	b.Wait(time.Hour)
	assert.Equal(t, "DELETING/RUNNING", b.state(name))
	b.delete(name)
	release()
	assert.Equal(t, "DELETING/STOPPING", b.state(name))
	b.Wait(30 * time.Second)
	assert.Empty(t, b.state(name))
	b.delete(name)

	assert.Equal(t, 2, b.workers.Target)
	began := b.Changes(world.DeletionBegan)
	require.Len(t, began, 1)
	assert.Equal(t, world.Removal{Shrink: true, Chosen: true}, began[0].Removal)
	assert.Equal(t, world.Autoscaler, began[0].Cause.Actor)
}

func TestRefusedDeletions(t *testing.T) {
	b := start(t, scenario(nil, inZone("other", "a", 1)))
	good := link(zoneA, b.name("workers-0"))
	for _, bad := range []string{"", b.name("workers-1"), link(zoneB, b.name("workers-1")), "gce://simrun/" + zoneA + "/" + b.name("workers-1")} {
		requireRefusal(t, b.tryDelete(true, good, bad), http.StatusBadRequest, "invalid")
	}
	b.delete(b.name("workers-2"))
	for _, name := range []string{"stranger", b.name("other-0"), b.name("workers-2")} {
		requireRefusal(t, b.tryDelete(false, good, link(zoneA, name)), http.StatusBadRequest, "invalid")
	}
	requireRefusal(t, b.tryDelete(true, slices.Repeat([]string{good}, 1001)...), http.StatusBadRequest, "invalid")
	b.delete(b.name("other-0"))
	assert.Equal(t, []string{"workers-2"}, b.removed())
	assert.False(t, b.World.Server("workers-0").State.Chosen)
	assert.Equal(t, `workers instances=["" workers-0]`, b.Requests("*.deleteInstances")[0])
}

func TestResizeRemovesWhatDoesNotRunFirst(t *testing.T) {
	b := start(t, scenario(nil))
	b.Begin(world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity, Allow: 1})
	require.NoError(t, b.tryResize(5))
	assert.Regexp(t, "^"+b.manager().BaseInstanceName+"-[a-z0-9]{4}$", b.name("workers-3"))
	require.NoError(t, b.tryResize(4))
	assert.Empty(t, b.removed())
	require.NoError(t, b.tryResize(3))
	assert.Equal(t, []string{"workers-3"}, b.removed())
	requireRefusal(t, b.tryResize(-1), http.StatusBadRequest, "invalid")
}

func TestAHugeSizeEndsTheRun(t *testing.T) {
	b := start(t, scenario(nil))
	require.Error(t, b.tryResize(catalog.MaxNodes+1))
	assert.ErrorIs(t, b.Gateway.Err(), cloud.ErrTooLarge)
	assert.Equal(t, 3, b.workers.Target)
}

func TestResizeOrder(t *testing.T) {
	victims := func(order string) []string {
		var names []string
		for seed := range int64(20) {
			sc := scenario(map[string]string{"gce.resizeOrder": order})
			sc.Seed = seed
			b := start(t, sc)
			require.NoError(t, b.tryResize(2))
			assert.False(t, b.Changes(world.DeletionBegan)[0].Removal.Chosen)
			names = append(names, b.removed()...)
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	assert.Equal(t, []string{"workers-0"}, victims("oldest"))
	assert.Equal(t, []string{"workers-2"}, victims("newest"))
	assert.Equal(t, []string{"workers-0", "workers-1", "workers-2"}, victims("random"))
}

func TestALostVMIsRecreated(t *testing.T) {
	for keeps, same := range map[string][2]bool{"name": {true, false}, "nameAndID": {true, true}, "nothing": {false, false}} {
		b := start(t, scenario(map[string]string{"gce.recreateKeeps": keeps}))
		before := b.members()[1]
		b.Destroy("workers-1")
		assert.Equal(t, "NONE/", b.state(before.Name))
		b.Wait(30 * time.Second)
		after := b.members()[1]
		assert.Equal(t, "RECREATING", after.CurrentAction)
		assert.Equal(t, same, [2]bool{after.Instance == before.Instance, after.Id == before.Id}, keeps)

		b.Wait(3 * time.Minute)
		assert.Equal(t, "workers-3", b.World.Node(after.Name).Server.Name)
		assert.Equal(t, world.Cloud, b.World.Server("workers-3").Cause.Actor)
		assert.Equal(t, 3, b.workers.Count.Ready)
		assert.Empty(t, b.Changes(world.TargetChanged))
	}
}

func TestAStoppedVMIsRecreatedButASilentKubeletIsNot(t *testing.T) {
	b := start(t, scenario(nil))
	b.Do(func() { b.World.PowerOff(b.World.Server("workers-0")) })
	b.Begin(world.Fault{Kind: world.SilentKubelet, Server: b.World.Server("workers-1")})
	assert.Equal(t, "NONE/TERMINATED", b.state(b.name("workers-0")))
	b.Wait(time.Hour)
	assert.Equal(t, []string{"workers-0"}, b.removed())
	assert.Equal(t, "NONE/RUNNING", b.state(b.name("workers-0")))
}

func TestARepairThatHitsAStockoutCanBeDeleted(t *testing.T) {
	b := start(t, scenario(nil))
	b.Begin(world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity})
	b.Destroy("workers-0")
	b.Wait(time.Minute)
	require.Equal(t, "RECREATING/", b.state(b.name("workers-0")))
	assert.NotNil(t, b.members()[0].LastAttempt)
	b.delete(b.name("workers-0"))
	b.Wait(5 * time.Minute)
	assert.Len(t, b.members(), 2)
	assert.Equal(t, world.Never, b.World.Next())
}

func TestAZoneOutageFailsItsCallsAndPutsOffRepairs(t *testing.T) {
	b := start(t, scenario(nil, inZone("other", "b", 1)))
	end := b.Begin(world.Fault{Kind: world.ZoneOutage, Zone: "a"})
	b.Destroy("workers-0")
	requireRefusal(
		t,
		errorOf(b.api.InstanceGroupManagers.List(project, zoneA).Do()),
		http.StatusServiceUnavailable,
		"backendError",
	)
	require.NoError(t, errorOf(b.api.InstanceGroupManagers.List(project, zoneB).Do()))
	b.Wait(30 * time.Minute)
	assert.Empty(t, b.removed())
	end()
	b.Wait(5 * time.Minute)
	assert.Equal(t, []string{"workers-0"}, b.removed())
	assert.Equal(t, 3, b.workers.Count.Ready)

	b.Begin(world.Fault{Kind: world.ZoneSplit, Zone: "a"})
	requireRefusal(t, b.tryResize(4), http.StatusGatewayTimeout, "backendError")
}

func TestRolloutRecreatesOneAtATime(t *testing.T) {
	b := start(t, scenario(nil))
	fewest, done := 3, 0
	b.World.Observe(func(*world.Change) { fewest = min(fewest, b.workers.Count.Ready) })
	b.Do(func() { b.Cloud.Rollout(b.workers, func() { done++ }) })
	assert.Equal(t, "RECREATING/STOPPING", b.state(b.name("workers-0")))
	b.Wait(time.Hour)
	assert.Equal(t, []int{1, 2, 3}, []int{done, fewest, b.workers.Count.Ready})
	assert.Equal(t, []string{"workers-0", "workers-1", "workers-2"}, b.removed())
	assert.Equal(t, world.Cloud, b.Changes(world.DeletionBegan)[0].Cause.Actor)
}

func TestAnAbandonedInstanceRunsOnOutsideItsGroup(t *testing.T) {
	b := start(t, scenario(nil))
	name := b.name("workers-0")
	b.Do(func() { b.Cloud.(cloud.Detacher).Detach(b.World.Server("workers-0")) })
	b.Wait(time.Hour)
	assert.Equal(t, int64(2), b.manager().TargetSize)
	assert.Len(t, b.members(), 2)
	vms, err := b.api.Instances.List(project, zoneA).Do()
	require.NoError(t, err)
	require.Len(t, vms.Items, 3)
	assert.Equal(t, []string{name, "RUNNING"}, []string{vms.Items[0].Name, vms.Items[0].Status})
	assert.ErrorContains(t, b.tryDelete(false, link(zoneA, name)), "not a member")
	b.Destroy("workers-0")
	b.Wait(time.Hour)
	assert.Zero(t, b.workers.Count.Launched, "the group no longer repairs it")
}

func TestGroupsComeAndGo(t *testing.T) {
	b := start(t, scenario(nil))
	b.Do(func() { b.Cloud.CreateGroup(b.World.AddGroup(inZone("late", "a", 2))) })
	b.Do(func() { b.Cloud.DeleteGroup(b.workers) })
	assert.Equal(t, int64(3), b.manager().CurrentActions.Deleting)
	requireRefusal(t, b.tryResize(4), http.StatusBadRequest, "resourceNotReady")
	b.Wait(3 * time.Minute)
	requireRefusal(t, b.tryResize(4), http.StatusNotFound, "notFound")
	assert.Equal(t, []string{"late"}, b.groupsIn(zoneA, ""))
	assert.Equal(t, 2, b.World.Group("late").Count.Ready)
}

func TestListsCanLag(t *testing.T) {
	b := start(t, scenario(map[string]string{"gce.listLag": "10s"}))
	type listing struct {
		target      int64
		members     int
		firstAction string
	}
	listed := func() listing {
		list, err := b.api.InstanceGroupManagers.List(project, zoneA).Do()
		require.NoError(t, err)
		return listing{list.Items[0].TargetSize, len(b.members()), b.members()[0].CurrentAction}
	}
	b.create("one", "two")
	b.delete(b.name("workers-0"))
	b.Wait(11 * time.Second)
	assert.Equal(t, listing{3, 3, "NONE"}, listed())
	assert.Equal(t, int64(4), b.manager().TargetSize)
	b.Wait(time.Second)
	assert.Equal(t, listing{4, 5, "DELETING"}, listed())
}

func TestAnyHistoryComesToRestAtItsTarget(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		b := start(
			t,
			scenario(map[string]string{"gce.recreateKeeps": rapid.SampledFrom([]string{"name", "nothing"}).Draw(r, "keeps")}),
		)
		var ends []func()
		rollouts := 0
		for step := range 14 {
			switch pick := rapid.IntRange(0, 7).Draw(r, "pick"); rapid.IntRange(0, 6).Draw(r, "verb") {
			case 0:
				b.Do(func() { b.Cloud.Resize(b.workers, pick, 0, 10) })
			case 1:
				_, _ = b.tryCreate("new-" + strconv.Itoa(step)) // It fails during an outage.
			case 2:
				if page, err := b.api.InstanceGroupManagers.ListManagedInstances(project, zoneA, "workers").
					Do(); err == nil &&
					pick < len(page.ManagedInstances) {
					b.delete(path.Base(page.ManagedInstances[pick].Instance))
				}
			case 3:
				if s := b.World.Server("workers-" + strconv.Itoa(pick)); s != nil {
					b.Destroy(s.Name)
				}
			case 4:
				kind := []world.FaultKind{world.Stockout, world.Hold, world.ZoneOutage}[pick%3]
				ends = append(ends, b.Begin(world.Fault{Kind: kind, Zone: "a", Reason: scenarios.Capacity}))
			case 5:
				rollouts++
				b.Do(func() { b.Cloud.Rollout(b.workers, func() { rollouts-- }) })
			case 6:
				b.Wait(time.Duration(pick) * 15 * time.Second)
			}
		}
		for _, end := range ends {
			end()
		}
		b.Wait(24 * time.Hour)
		require.Len(r, b.members(), b.workers.Target)
		require.Len(r, b.workers.Servers, b.workers.Target)
		require.Equal(r, b.workers.Target, b.workers.Count.Ready)
		require.Zero(r, rollouts)
		require.Equal(r, world.Never, b.World.Next())
	})
}
