package engine

import (
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/world"
)

func (e *Engine) recommendRebalance(s *step) {
	eligible := func(server *world.Server) bool {
		return server.State.Live && server.State.Running && server.Shaped().Spot
	}
	e.eachNode(s, *s.RecommendRebalance, eligible, func(server *world.Server) {
		s.fire()
		e.Cloud.(cloud.Notifier).RecommendRebalance(server)
	})
}

func (e *Engine) releaseImage(s *step) {
	s.fire()
	e.Cloud.(cloud.Notifier).ReleaseImage()
}

func (e *Engine) scheduleRetirement(s *step) {
	notice := s.ScheduleRetirement.Notice
	eligible := func(server *world.Server) bool { return server.State.Exists && !server.Reclaimed }
	e.eachNode(s, s.ScheduleRetirement.Nodes, eligible, func(server *world.Server) {
		s.fire()
		e.Cloud.(cloud.Notifier).ScheduleRetirement(server, e.World.Now()+notice)
		e.World.NoticeReclaim(server)
		e.World.After(notice, func() { e.World.Destroy(server) })
	})
}
