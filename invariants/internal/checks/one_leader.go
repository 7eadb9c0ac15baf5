package checks

import (
	"fmt"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var oneLeader = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "one-leader",
		Promise: "Of a program's replicas only the one that holds the lease acts, and it stops if it cannot renew that.",
	},
	Scope: judge.EachProgram,
	Start: always(checkOneLeader),
}

func checkOneLeader(check *judge.Check) {
	program := check.Program()
	check.Off = program.Spec.Replicas == 0
	if check.Off {
		return
	}
	// acting is the replica that last wrote, and elected when the present leader took the lease.
	var acting *world.Client
	elected := world.Never
	check.On(func(c *judge.Change) {
		r := c.Request
		if c.Kind == world.Elected {
			acting, elected = c.Cause.Client, check.World.Now()
		}
		if c.Kind != world.Requested || !r.Op.Write || r.Incidental || r.Client.Program != program {
			return
		}
		check.Judged = true
		sent := "it sent " + r.Op.Name
		switch until, led := r.Client.Tenure(); {
		case led && r.Sent > until:
			sent += fmt.Sprintf(" %s after its lease had run out", prose.Rounded(r.Sent-until))
			if r.Client.Standby() {
				sent += ", while " + program.Leader.Name() + " led"
			}
			check.Violate(nil, "%s", sent)
		case r.Client.Standby() && r.Sent > elected && r.Client.Entitled(elected):
			check.Violate(nil, "%s while %s led, which had taken a lease that had not run out", sent, program.Leader.Name())
		case led && r.Client.Standby() && r.Sent > elected:
			check.Report(judge.Violation{
				Message: sent + " while " + program.Leader.Name() + " led",
				Excuse:  "by all that it had heard, its own lease had not run out",
			})
		case !led && acting != nil && acting != r.Client && acting.Running:
			check.Violate(nil, "%s without holding the lease, while %s was acting too", sent, acting.Name())
		case !led:
			acting = r.Client
		}
	})
}
