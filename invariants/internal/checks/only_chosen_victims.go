package checks

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var onlyChosenVictims = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "only-chosen-victims",
		Promise: "No working server is removed on the autoscaler's request unless the autoscaler chose it.",
	},
	Start: always(checkOnlyChosenVictims),
}

func checkOnlyChosenVictims(check *judge.Check) {
	check.On(func(c *judge.Change) {
		if c.Kind != world.DeletionBegan || !c.ByAutoscaler() {
			return
		}
		check.Judged = true
		if c.WrongVictim {
			message := c.Server.Name + " was working and had not been chosen, but was removed" + withPods(
				c.Server,
			) + because(
				c.Cause,
			)
			check.Report(judge.Violation{Group: c.Group, Message: message, Excuse: c.VictimExcuse})
		}
	})
}

func withPods(s *world.Server) string {
	if n := len(undrained(s.Node)); n > 0 {
		return " with " + prose.Plural(n, "pod") + " on it"
	}
	return ""
}

func because(cause world.Cause) string {
	if cause.Request == nil {
		return ""
	}
	return " because of " + cause.Request.Op.Name + " " + cause.Request.Summary
}
