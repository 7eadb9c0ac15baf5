package world

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/simrun/simrun/scenarios"
)

// Rand is a seeded stream of random numbers.
type Rand = rand.Rand

// Rand returns the stream of one concern, so that more draws for one do not reshuffle another.
func (w *World) Rand(concern string) *Rand {
	stream := w.streams[concern]
	if stream == nil {
		stream = rand.New(rand.NewPCG(w.Hash(concern, 0), w.Hash(concern, 1)))
		w.streams[concern] = stream
	}
	return stream
}

// Hash returns a number that depends on the seed, key and n alone.
func (w *World) Hash(key string, n int) uint64 {
	h := mix(uint64(w.Scenario.Seed))
	for i := range len(key) {
		h = (h ^ uint64(key[i])) * 0x100000001b3
	}
	return mix(mix(h) + uint64(n))
}

// mix is the output function of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// UUID returns a version 4 UUID that depends on the seed and key alone.
func (w *World) UUID(key string) string {
	a, b := w.Hash(key, 0), w.Hash(key, 1)
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", a>>32, a>>16&0xffff, a&0xfff, 0x8000|b>>50, b&0xffffffffffff)
}

// Arrange takes items that are oldest first, and puts first the one that order picks: scenarios.Oldest,
// Newest or Random. A random order draws on the stream of concern.
func Arrange[T any](w *World, items []T, order, concern string) {
	switch order {
	case scenarios.Newest:
		slices.Reverse(items)
	case scenarios.Random:
		w.Rand(concern).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
}
