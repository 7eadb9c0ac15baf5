package binary

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPanicThatAReconcilerSurvivesIsReadFromTheLog(t *testing.T) {
	exit, panicked := survivedPanic(
		`{"level":"ERROR","message":"Observed a panic","controller":"nodeclaim.lifecycle","panic":"nil map","stacktrace":"goroutine 1"}`,
	)
	assert.True(t, panicked)
	assert.Equal(t, "its controller nodeclaim.lifecycle panicked, and went on: nil map", exit.Message)
	assert.Equal(t, "goroutine 1", exit.Stack)
	_, panicked = survivedPanic(`{"message":"found pods","Pods":"Observed a panic"}`)
	assert.False(t, panicked)
}
