package magnum_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func (b *bench) indices() string {
	return strings.Join(slices.Sorted(maps.Keys(b.members())), " ")
}

func TestEmptyIDCostsTheHighestHealthyMemberEachTime(t *testing.T) {
	b := start(t, scenario(nil))
	b.Destroy("workers-0")
	b.Wait(20 * time.Minute)
	assert.Equal(t, "CREATE_COMPLETE", b.members()["0"].Status, "Heat does not notice")
	assert.Equal(t, b.id("workers-0"), b.refs()["0"])

	for count := 4; count >= 1; count-- {
		b.resize(count, "")
		b.Wait(time.Minute)
	}
	assert.Equal(t, []string{"workers-4", "workers-3", "workers-2", "workers-1"}, b.wrongVictims())
	assert.Equal(t, "0", b.indices())
	assert.Equal(t, `workers node_count=4 nodes_to_remove=[""]`, b.Requests("magnum.resize")[0])
}

func TestEmptyIDCostsNothingIfTheDeadMemberIsTheHighest(t *testing.T) {
	b := start(t, scenario(nil))
	b.Destroy("workers-4")
	b.Wait(20 * time.Minute)
	b.resize(4, "")
	b.Wait(time.Minute)
	assert.Empty(t, b.wrongVictims())
	assert.Equal(t, "0 1 2 3", b.indices())
	assert.Equal(t, 4, b.workers.Count.Ready)
}

func TestWhatHeatResolves(t *testing.T) {
	for name, test := range map[string]struct {
		entry    func(*world.Server) string
		model    map[string]string
		resolves bool
	}{
		"server id":          {entry: func(s *world.Server) string { return s.ID }, resolves: true},
		"index":              {entry: func(*world.Server) string { return "1" }, resolves: true},
		"systemUUID":         {entry: func(s *world.Server) string { return s.SystemUUID }, resolves: true},
		"upper systemUUID":   {entry: func(s *world.Server) string { return s.SystemUUID }, model: map[string]string{"magnum.systemUUID": "upper"}},
		"swapped systemUUID": {entry: func(s *world.Server) string { return s.SystemUUID }, model: map[string]string{"magnum.systemUUID": "swapped"}},
		"provider id":        {entry: func(s *world.Server) string { return s.ProviderID }},
		"node name":          {entry: func(s *world.Server) string { return s.NodeName }},
		"unused index":       {entry: func(*world.Server) string { return "7" }},
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t, scenario(test.model))
			entry := test.entry(b.World.Server("workers-1"))
			b.resize(4, entry)
			b.Wait(time.Minute)
			if test.resolves {
				assert.Equal(t, "0 2 3 4", b.indices())
				assert.Empty(t, b.wrongVictims())
				assert.Equal(t, []string{"workers node_count=4 nodes_to_remove=[workers-1]"}, b.Requests("magnum.resize"))
			} else {
				assert.Equal(t, "0 1 2 3", b.indices())
				assert.Equal(t, []string{"workers-4"}, b.wrongVictims())
				assert.Contains(t, b.Requests("magnum.resize")[0], `["`+entry+`"]`)
			}
		})
	}
}

func TestNamedIndicesNeverReturnAndOthersDo(t *testing.T) {
	b := start(t, scenario(nil))
	b.resize(3, "1")
	b.Wait(time.Minute)
	require.Equal(t, "0 2 3", b.indices())
	b.resize(5)
	b.Wait(3 * time.Minute)
	assert.Equal(t, "0 2 3 4 5", b.indices())
	assert.Equal(t, b.World.Server("workers-4").NodeName, b.World.Server("workers-5").NodeName, "index 4 is used again")
	assert.Equal(t, 5, b.workers.Count.Ready)
}

func TestNamingWithoutLoweringReplaces(t *testing.T) {
	b := start(t, scenario(nil))
	b.resize(5, b.id("workers-2"))
	b.Wait(3 * time.Minute)
	assert.Equal(t, "0 1 3 4 5", b.indices())
	assert.Equal(t, 5, b.workers.Count.Ready)
	assert.Empty(t, b.Changes(world.TargetChanged))
}

func TestRepeatingADeletionWithALowerCountCostsAnother(t *testing.T) {
	b := start(t, scenario(nil))
	b.resize(4, b.id("workers-1"))
	b.resize(4, b.id("workers-1"))
	require.Empty(t, b.wrongVictims())
	b.resize(3, b.id("workers-1"))
	assert.Equal(t, []string{"workers-4"}, b.wrongVictims())
}

func TestRefusedResizes(t *testing.T) {
	b := start(t, scenario(nil))
	requireRefusal(t, b.tryResize("workers", 11), http.StatusBadRequest, "outside the allowed range")
	requireRefusal(t, b.tryResize("workers", 0, "0"), http.StatusBadRequest, "min_node_count = 1")
	requireRefusal(t, b.tryResize("workers", -1), http.StatusBadRequest, "greater or equal to 0")
	requireRefusal(t, b.tryResize("default-master", 3), http.StatusBadRequest, "master nodegroup")
	requireRefusal(t, b.tryResize("nobody", 3), http.StatusNotFound, "Nodegroup nobody could not be found")

	var asked []int
	for _, c := range b.Changes(world.TargetAsked) {
		asked = append(asked, c.To)
	}
	assert.Equal(t, []int{11, 0, -1}, asked, "the ledger hears of what was asked in vain")
	assert.Equal(t, 5, b.workers.Target)
	assert.False(t, b.World.Server("workers-0").State.Chosen)
}

func TestAHugeSizeEndsTheRun(t *testing.T) {
	sc := scenario(nil)
	sc.Groups[0].Max = 2 * catalog.MaxNodes
	b := start(t, sc)
	requireRefusal(t, b.tryResize("workers", 2*catalog.MaxNodes+1), http.StatusBadRequest, "outside the allowed range")
	require.Error(t, b.tryResize("workers", catalog.MaxNodes+1))
	assert.ErrorIs(t, b.Gateway.Err(), cloud.ErrTooLarge)
	assert.Equal(t, 5, b.workers.Target)
}

func TestResizeWithNoGroupMeansTheFirst(t *testing.T) {
	b := start(t, scenario(nil))
	require.NoError(t, b.tryResize("", 6))
	assert.Equal(t, 6, b.workers.Target)
}

func TestARemovedFailureCanLingerUntilTheOthersAreBuilt(t *testing.T) {
	b := start(t, scenario(map[string]string{"magnum.failedMemberLingers": "true"}))
	b.Begin(world.Fault{Kind: world.Stockout, Reason: scenarios.Quota, Allow: 1})
	b.resize(7)
	b.Wait(30 * time.Second)
	b.resize(6, "6")
	b.Wait(time.Minute)
	assert.Equal(t, "CREATE_FAILED", b.members()["6"].Status)
	b.Wait(time.Minute)
	assert.Equal(t, "0 1 2 3 4 5", b.indices())
	assert.Equal(t, "UPDATE_COMPLETE", b.group("workers").Status)
}

func TestStagesOfANewMember(t *testing.T) {
	b := start(t, scenario(nil))
	b.resize(6)
	assert.Equal(t, "CREATE_IN_PROGRESS", b.members()["5"].Status)
	assert.Equal(t, "kube-minion", b.refs()["5"])
	assert.Equal(t, [2]string{"CREATE_IN_PROGRESS", "INIT_COMPLETE"}, b.inside("5"))
	assert.Equal(t, "UPDATE_IN_PROGRESS", b.group("workers").Status)
	assert.Equal(t, world.Autoscaler, b.World.Server("workers-5").Cause.Actor)

	b.Wait(15 * time.Second)
	assert.Equal(t, b.id("workers-5"), b.refs()["5"])
	assert.Equal(t, [2]string{"CREATE_COMPLETE", "CREATE_IN_PROGRESS"}, b.inside("5"))

	b.Wait(106 * time.Second)
	assert.Equal(t, "CREATE_COMPLETE", b.members()["5"].Status)
	assert.Equal(t, "UPDATE_COMPLETE", b.minions().Status)
	assert.Equal(t, "UPDATE_IN_PROGRESS", b.group("workers").Status, "Magnum copies the status every 10s")
	b.Wait(10 * time.Second)
	assert.Equal(t, "UPDATE_COMPLETE", b.group("workers").Status)
	assert.Equal(t, world.Never, b.World.Next(), "an idle cluster has no events")
}

func TestARefusedLaunchFailsTheMemberUntilTheNextResize(t *testing.T) {
	for name, test := range map[string]struct {
		fault world.Fault
		model map[string]string
		text  string
		quota bool
	}{
		"capacity":    {fault: world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity}, text: "No valid host"},
		"zone outage": {fault: world.Fault{Kind: world.ZoneOutage, Zone: "a"}, text: "No valid host"},
		"quota":       {fault: world.Fault{Kind: world.Stockout, Reason: scenarios.Quota}, text: "HTTP 403", quota: true},
		"limit":       {fault: world.Fault{Kind: world.Stockout, Reason: scenarios.Quota}, text: "HTTP 413", model: map[string]string{"magnum.quotaWording": "limit"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t, scenario(test.model))
			end := b.Begin(test.fault)
			b.resize(7)
			b.Wait(time.Minute)
			end()
			b.Wait(time.Hour)
			member := b.members()["5"]
			assert.Equal(t, "CREATE_FAILED", member.Status)
			assert.Contains(t, member.StatusReason, test.text)
			assert.Equal(t, test.quota, strings.Contains(strings.ToLower(member.StatusReason), "quota"))
			assert.Equal(t, "kube-minion", b.refs()["5"])
			assert.Equal(t, "UPDATE_FAILED", b.group("workers").Status)
			assert.Equal(t, 7, b.group("workers").NodeCount)

			b.resize(6, "5")
			b.Wait(3 * time.Minute)
			assert.Equal(t, "0 1 2 3 4 6", b.indices())
			assert.Equal(t, "UPDATE_COMPLETE", b.members()["6"].Status)
			assert.Equal(t, 6, b.workers.Count.Ready)
		})
	}
}

func TestAServerThatNeverJoinsIsCompleteForHeat(t *testing.T) {
	b := start(t, scenario(nil))
	b.Begin(world.Fault{Kind: world.NeverJoin})
	b.resize(6)
	b.Wait(3 * time.Minute)
	assert.Equal(t, "CREATE_COMPLETE", b.members()["5"].Status)
	assert.Equal(t, 1, b.workers.Count.Unregistered)
}

func TestAServerThatIsDownDuringItsBoot(t *testing.T) {
	b := start(t, scenario(nil))
	b.resize(7)
	b.Destroy("workers-6")
	end := b.Begin(world.Fault{Kind: world.ZoneOutage, Zone: "a"})
	b.Wait(10 * time.Minute)
	require.Equal(t, "CREATE_IN_PROGRESS", b.members()["5"].Status)
	end()
	assert.Equal(t, "CREATE_COMPLETE", b.members()["5"].Status)
	assert.Equal(t, "CREATE_IN_PROGRESS", b.members()["6"].Status)
	b.Wait(51 * time.Minute)
	assert.Equal(t, "CREATE_FAILED", b.members()["6"].Status)
	assert.Contains(t, b.members()["6"].StatusReason, "Timed out")
}

func TestAHeldMemberStaysListedAndKeepsItsIndex(t *testing.T) {
	b := start(t, scenario(map[string]string{"magnum.mapsDeletingMembers": "true"}))
	release := b.Begin(world.Fault{Kind: world.Hold, Server: b.World.Server("workers-4")})
	b.resize(4)
	b.resize(5)
	b.Wait(time.Hour)
	assert.Equal(t, "DELETE_IN_PROGRESS", b.members()["4"].Status)
	assert.Equal(t, b.id("workers-4"), b.refs()["4"])
	assert.Nil(t, b.World.Server("workers-5"))
	release()
	b.Wait(3 * time.Minute)
	assert.Equal(t, b.id("workers-5"), b.refs()["4"])
	assert.Equal(t, world.Autoscaler, b.World.Server("workers-5").Cause.Actor)
}

func TestOverlappingResizes(t *testing.T) {
	for choice, want := range map[string]struct {
		count  int
		status string
	}{"wins": {7, "UPDATE_IN_PROGRESS"}, "fails": {6, "UPDATE_FAILED"}} {
		b := start(t, scenario(map[string]string{"magnum.overlappingResize": choice}))
		b.resize(6)
		b.resize(7)
		assert.Equal(t, want.count, b.group("workers").NodeCount, choice)
		assert.Equal(t, want.status, b.group("workers").Status, choice)
	}
}

func TestResizeLag(t *testing.T) {
	b := start(t, scenario(map[string]string{"magnum.resizeLag": "3s"}))
	b.resize(4)
	assert.Equal(t, 5, b.group("workers").NodeCount)
	b.Wait(3 * time.Second)
	assert.Equal(t, 4, b.group("workers").NodeCount)
	assert.Equal(t, []string{"workers-4"}, b.wrongVictims(), "it is still the client's doing")
}

func TestUntouchedMembersCanPassThroughAnUpdate(t *testing.T) {
	b := start(t, scenario(map[string]string{"magnum.memberUpdateTime": "20s"}))
	b.resize(6)
	assert.Equal(t, "UPDATE_IN_PROGRESS", b.members()["0"].Status)
	assert.Equal(t, [2]string{"CREATE_COMPLETE", "CREATE_COMPLETE"}, b.inside("0"))
	b.Wait(20 * time.Second)
	assert.Equal(t, "UPDATE_COMPLETE", b.members()["0"].Status)
	b.resize(7)
	assert.Equal(t, "UPDATE_IN_PROGRESS", b.members()["5"].Status)
	assert.Equal(t, [2]string{"CREATE_COMPLETE", "CREATE_IN_PROGRESS"}, b.inside("5"))
}

func TestDeletingMembersCanLeaveRefsMapAtOnce(t *testing.T) {
	b := start(t, scenario(map[string]string{"magnum.mapsDeletingMembers": "false"}))
	b.resize(4)
	assert.Contains(t, b.members(), "4")
	assert.NotContains(t, b.refs(), "4")
}

func TestDeletingAMemberWhoseServerHasGone(t *testing.T) {
	for choice, status := range map[string]string{"true": "", "false": "DELETE_FAILED"} {
		b := start(t, scenario(map[string]string{"magnum.goneMemberDeletes": choice}))
		b.Destroy("workers-0")
		b.resize(4, b.id("workers-0"))
		b.Wait(time.Minute)
		assert.Equal(t, status, b.members()["0"].Status)
		b.resize(4)
		b.Wait(time.Minute)
		assert.Equal(t, "1 2 3 4", b.indices())
		assert.Len(t, b.workers.Servers, 4)
	}
}
