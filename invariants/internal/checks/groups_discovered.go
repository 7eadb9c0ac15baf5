package checks

import (
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var groupsDiscovered = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "groups-discovered",
		Promise:  "The autoscaler soon learns of every group that it is meant to manage.",
		Settings: []string{"within"},
	},
	NeedsLoop: true,
	Start:     always(checkGroupsDiscovered),
}

func checkGroupsDiscovered(check *judge.Check) {
	unknown := map[*world.Group]*judge.Deadline{}
	found := func(g *world.Group) {
		if d := unknown[g]; d != nil {
			d.Set(false)
			delete(unknown, g)
		}
	}
	check.On(func(c *judge.Change) {
		switch g := c.Group; {
		case c.Kind == world.GroupCreated && !check.Policy(g).Unmanaged:
			within := max(10*time.Minute, check.Policy(g).ScaleUpDelay)
			unknown[g] = check.NewDeadline(g, judge.Look, setting(check.Settings.Within, within), func() string {
				return "it has neither asked about " + g.Name + " nor had it in a listing"
			})
			unknown[g].Set(true)
		case c.Kind == world.GroupShown, c.Kind == world.GroupDeleted:
			found(g)
		case c.Kind == world.Requested && c.Request.Op.Cloud:
			for _, g := range c.Request.Groups {
				found(g)
			}
		}
	})
}
