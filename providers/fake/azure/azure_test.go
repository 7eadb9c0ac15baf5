package azure_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const allRunning = "0:running 1:running 2:running"

func TestATokenNeedsTheSecretAndLastsAnHour(t *testing.T) {
	b := start(t, threeWorkers)
	require.ErrorContains(t, b.logIn("wrong"), "invalid_client")
	b.Advance(59 * time.Minute)
	assert.Equal(t, 3, b.capacity())
	b.Advance(2 * time.Minute)
	_, err := b.get()
	requireRefused(t, err, http.StatusUnauthorized)
}

func TestACapacityMovesAtOnceAndItsVMsFollow(t *testing.T) {
	b := start(t, threeWorkers+"api: {pageSize: 2}")
	growth := b.resize(4)
	assert.Equal(t, 4, b.capacity())
	assert.Equal(t, "Updating", *b.set().Properties.ProvisioningState)
	assert.Equal(t, allRunning+" 3:starting", b.states())
	assert.Empty(t, outcome(b, growth))
	assert.Equal(t, allRunning+" 3:running", b.states())

	assert.Empty(t, outcome(b, b.resize(2)))
	assert.Equal(t, "0:running 1:running", b.states(), "the newest go")
}

func TestAScaleInEvensOutTheZonesFirst(t *testing.T) {
	b := start(t, `groups: [{name: workers, size: 4, zones: ["1", "2"]}]`)
	assert.Empty(t, outcome(b, b.delete("1")))
	assert.Empty(t, outcome(b, b.resize(2)))
	assert.Equal(t, "0:running 3:running", b.states())
}

func TestAStaleETagChangesNothing(t *testing.T) {
	b := start(t, threeWorkers)
	etag := b.set().Etag
	b.Apply("resize: {size: 5}")
	_, err := b.tryResize(4, etag)
	requireRefused(t, err, http.StatusPreconditionFailed)
	assert.Equal(t, 5, b.capacity())
	_, err = b.tryResize(6, b.set().Etag)
	require.NoError(t, err)
}

func TestARepeatedDeleteLowersTheCapacityOnce(t *testing.T) {
	b := start(t, threeWorkers)
	first := b.delete("1")
	b.delete("1")
	assert.Equal(t, 2, b.capacity())
	assert.Equal(t, "OperationPreempted", outcome(b, first))
	b.Advance(time.Minute)
	assert.Equal(t, "0:running 2:running", b.states())
	_, err := b.tryDelete("1")
	requireRefused(t, err, http.StatusBadRequest)
}

func TestWhatAStockoutLeaves(t *testing.T) {
	for leaves, want := range map[string]struct {
		capacity int
		states   string
	}{
		"failedVMs":    {4, allRunning + " 3:failed"},
		"uncountedVMs": {3, allRunning + " 3:failed"},
		"capacity":     {4, allRunning},
		"nothing":      {3, allRunning},
	} {
		b := start(t, threeWorkers+"model: {azure.stockoutLeaves: "+leaves+"}")
		b.Apply("stockout: {for: 1m}")
		assert.Equal(t, "ZonalAllocationFailed", outcome(b, b.resize(4)))
		b.Advance(30 * time.Minute)
		assert.Equal(t, want.capacity, b.capacity(), leaves)
		assert.Equal(t, want.states, b.states(), "a set never tries again by itself")
	}
}

func TestAQuotaRefusesTheWholeWrite(t *testing.T) {
	b := start(t, threeWorkers)
	b.Apply("stockout: {reason: quota, allow: 1}")
	_, err := b.tryResize(5, nil)
	assert.Equal(t, "OperationNotAllowed", refusal(t, err).ErrorCode)
	assert.Equal(t, 3, b.capacity())
}

func TestAnEvictionFollowsThePolicy(t *testing.T) {
	for policy, want := range map[string]struct {
		capacity int
		states   string
	}{"deallocate": {2, "0:deallocated 1:running"}, "delete": {1, "1:running"}} {
		b := start(t, "groups: [{name: workers, size: 2, spot: true}]\nmodel: {azure.evictionPolicy: "+policy+"}")
		b.Apply("reclaim: {node: oldest, notice: 30s}")
		b.Advance(10 * time.Minute)
		assert.Equal(t, want.capacity, b.capacity(), policy)
		assert.Equal(t, want.states, b.states())
	}
}

func TestThrottlingSaysHowLongToWait(t *testing.T) {
	b := start(t, threeWorkers)
	b.Apply("apiFault: {op: cloud.read, effect: throttle, count: 1}")
	_, err := b.get()
	requireRefused(t, err, http.StatusTooManyRequests)
	assert.Equal(t, "10", refusal(t, err).RawResponse.Header.Get("Retry-After"))
}

func TestAWriteThatFailsLaterChangesNothing(t *testing.T) {
	b := start(t, threeWorkers)
	b.Apply("apiFault: {op: cloud.write, effect: failLater, code: Doomed, count: 2}")
	assert.Equal(t, "Doomed", outcome(b, b.resize(5)))
	assert.Equal(t, "Doomed", outcome(b, b.delete("0")))
	assert.Equal(t, 3, b.capacity())
	assert.Equal(t, allRunning, b.states())
}

func TestAFalseReadLeavesTheVMsListed(t *testing.T) {
	b := start(t, threeWorkers)
	b.Apply("apiFault: {op: cloud.read, effect: falseRead, group: workers, size: 0, count: 1}")
	assert.Equal(t, allRunning, b.states(), "a read that has no size does not use the fault up")
	assert.Equal(t, 0, b.capacity())
	assert.Equal(t, 3, b.capacity())
}

func TestADeletedSetRefusesWritesAndThenIsGone(t *testing.T) {
	b := start(t, threeWorkers)
	b.Apply("deleteGroup: {}")
	_, err := b.tryResize(4, nil)
	requireRefused(t, err, http.StatusConflict)
	b.Advance(5 * time.Minute)
	_, err = b.get()
	requireRefused(t, err, http.StatusNotFound)
}
