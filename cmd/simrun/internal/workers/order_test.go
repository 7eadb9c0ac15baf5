package workers_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/cmd/simrun/internal/workers"
)

// sleepers yields jobs that take so many seconds, and return that.
func sleepers(seconds ...int) func(func(func() int) bool) {
	return func(yield func(func() int) bool) {
		for _, s := range seconds {
			if !yield(func() int { time.Sleep(time.Duration(s) * time.Second); return s }) {
				return
			}
		}
	}
}

func TestInOrderKeepsTheOrderAndTheWidth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		assert.Equal(
			t,
			[]int{3, 1, 2, 4},
			slices.Collect(workers.InOrder(t.Context(), 2, workers.Lookahead, sleepers(3, 1, 2, 4))),
		)
		assert.Equal(t, 7*time.Second, time.Since(began))
		assert.Empty(t, slices.Collect(workers.InOrder(t.Context(), 0, workers.Lookahead, sleepers())))
	})
}

func TestInOrderStartsNothingOnceItsContextHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		assert.Equal(t, []int{1, 3}, slices.Collect(workers.InOrder(ctx, 1, workers.Lookahead, sleepers(1, 3, 5))))
	})
}
