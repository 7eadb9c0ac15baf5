package cloud

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
)

// ReplaceInTurn hands each of a group's present servers to replace, which calls next when the following one may go.
// It passes over those that have left meanwhile, and then calls done.
func ReplaceInTurn(g *world.Group, done func(), replace func(s *world.Server, next func())) {
	old := g.Live()
	var next func()
	next = func() {
		old = slices.DeleteFunc(old, func(s *world.Server) bool { return !s.State.Live })
		if len(old) == 0 {
			done()
			return
		}
		replace(old[0], next)
	}
	next()
}
