package karpenterconf

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShortLine(t *testing.T) {
	assert.Equal(t, "level=error lifecycle: failed launching: no capacity NodeClaim=general-x7 Pod=shop/web-1 pods=3",
		ShortLine(`{"level":"ERROR","time":"2026-01-05T00:00:01Z","message":"failed launching","commit":"abc",`+
			`"controller":"lifecycle","NodeClaim":{"name":"general-x7"},"Pod":{"name":"web-1","namespace":"shop"},`+
			`"reconcileID":"1","pods":3,"error":"no capacity"}`))
	assert.Empty(t, ShortLine(`{"level":"INFO","message":"Starting workers"}`))
	assert.Equal(t, "panic: oops", ShortLine("panic: oops"))
}
