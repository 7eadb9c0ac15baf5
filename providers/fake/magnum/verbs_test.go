package magnum_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/nodegroups"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/magnum"
	"github.com/simrun/simrun/scenarios"
)

func TestAnOperatorResizes(t *testing.T) {
	b := start(t, scenario(nil))
	b.Do(func() { b.Cloud.Resize(b.workers, 3, 2, 4) })
	b.Wait(time.Minute)
	group := b.group("workers")
	assert.Equal(t, []int{3, 2, 4}, []int{group.NodeCount, group.MinNodeCount, *group.MaxNodeCount})
	assert.Equal(t, "0 1 2", b.indices())
	assert.Empty(t, b.wrongVictims())
}

func TestAGroupIsCreated(t *testing.T) {
	b := start(t, scenario(nil))
	b.Do(func() { b.Cloud.CreateGroup(b.World.AddGroup(scenariofile.DefaultGroup("Late_1.x", 2))) })
	assert.Equal(t, "CREATE_IN_PROGRESS", b.group("Late_1.x").Status)
	b.Wait(3 * time.Minute)
	assert.Equal(t, "CREATE_COMPLETE", b.group("Late_1.x").Status)
	assert.Equal(t, 2, b.World.Group("Late_1.x").Count.Ready)
	assert.Regexp(t, `^simrun-late-1-x-[a-z2-7]{12}-node-1$`, b.World.Server("Late_1.x-1").NodeName)
}

func TestAGroupIsDeleted(t *testing.T) {
	for choice, entries := range map[string]int{"false": 5, "true": 0} {
		b := start(t, scenario(map[string]string{"magnum.nullRefsMap": choice, "magnum.mapsDeletingMembers": "true"}))
		minions := b.minions()
		b.Do(func() { b.Cloud.DeleteGroup(b.workers) })
		assert.Equal(t, "DELETE_IN_PROGRESS", b.group("workers").Status)
		assert.Len(t, b.refs(), entries)
		b.resize(6)
		b.Wait(time.Minute)
		assert.Zero(t, b.workers.Count.Servers, "the resize was dropped")

		requireRefusal(
			t,
			nodegroups.Get(t.Context(), b.magnum, wellknown.Cluster, "workers").Err,
			http.StatusNotFound,
			"could not be found",
		)
		requireRefusal(t, stacks.Find(t.Context(), b.heat, minions.Name).Err, http.StatusNotFound, "EntityNotFound")
		byID, err := stacks.Find(t.Context(), b.heat, minions.ID).Extract()
		require.NoError(t, err)
		assert.Equal(t, "DELETE_COMPLETE", byID.Status)
	}
}

func TestRolloutReplacesOneAtATimeAndWaitsOutAStockout(t *testing.T) {
	b := start(t, scenario(nil))
	fewest, done := 5, 0
	b.World.Observe(func(*world.Change) { fewest = min(fewest, b.workers.Count.Ready) })
	end := b.Begin(world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity, Allow: 2})
	b.Do(func() { b.Cloud.Rollout(b.workers, func() { done++ }) })
	b.Wait(time.Hour)
	require.Zero(t, done)
	end()
	b.Wait(time.Hour)
	assert.Equal(t, 1, done)
	assert.Equal(t, 4, fewest)
	assert.Equal(t, "5 6 7 8 9", b.indices())
	for _, c := range b.Changes(world.DeletionBegan) {
		assert.Equal(t, world.Cloud, c.Cause.Actor)
	}
}

func TestCheckRefusesTheMastersName(t *testing.T) {
	sc := scenario(nil)
	require.Empty(t, cloud.Of(magnum.Cloud()).Check(sc))
	master := scenariofile.DefaultGroup("default-master", 1)
	sc.Timeline = []scenarios.Step{{}, {CreateGroup: &master}}
	problems := cloud.Of(magnum.Cloud()).Check(sc)
	require.Len(t, problems, 1)
	assert.Equal(t, "timeline[1].createGroup.name", problems[0].Path)
}

func TestAnyHistoryComesToRestAtItsCount(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		model := map[string]string{
			"magnum.goneMemberDeletes": rapid.SampledFrom([]string{"true", "false"}).Draw(r, "deletes"),
			"magnum.memberUpdateTime":  rapid.SampledFrom([]string{"0s", "20s"}).Draw(r, "touch"),
		}
		b := start(t, scenario(model))
		var ends []func()
		rollouts := 0
		for range 12 {
			switch pick := rapid.IntRange(0, 9).Draw(r, "pick"); rapid.IntRange(0, 5).Draw(r, "verb") {
			case 0, 1:
				b.resize(rapid.IntRange(1, 8).Draw(r, "count"), strconv.Itoa(pick))
			case 2:
				if s := b.World.Server("workers-" + strconv.Itoa(pick)); s != nil {
					b.Destroy(s.Name)
				}
			case 3:
				kind := []world.FaultKind{world.Stockout, world.Hold, world.ZoneOutage}[pick%3]
				ends = append(ends, b.Begin(world.Fault{Kind: kind, Zone: "a", Reason: scenarios.Capacity}))
			case 4:
				rollouts++
				b.Do(func() { b.Cloud.Rollout(b.workers, func() { rollouts-- }) })
			case 5:
				b.Wait(time.Duration(pick) * 20 * time.Second)
			}
		}
		for _, end := range ends {
			end()
		}
		b.Wait(24 * time.Hour)
		b.resize(b.workers.Target)
		b.Wait(2 * time.Hour)
		require.Len(r, b.members(), b.workers.Target)
		require.Equal(r, b.workers.Target, b.workers.Count.Live)
		require.Zero(r, rollouts)
		require.Equal(r, world.Never, b.World.Next())
	})
}
