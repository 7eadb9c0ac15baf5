package judge

import (
	"time"

	"github.com/simrun/simrun/internal/world"
)

func groupsDiscovered(check *check) {
	unknown := map[*world.Group]*deadline{}
	found := func(g *world.Group) {
		if d := unknown[g]; d != nil {
			d.set(false)
			delete(unknown, g)
		}
	}
	check.on(func(c *world.Change) {
		switch g := c.Group; {
		case c.Kind == world.GroupCreated && !check.policy(g).Unmanaged:
			within := max(10*time.Minute, check.policy(g).ScaleUpDelay)
			unknown[g] = check.newDeadline(g, setting(check.settings.Within, within), func() string {
				return "it has neither asked about " + g.Name + " nor had it in a listing"
			})
			unknown[g].set(true)
		case c.Kind == world.GroupShown, c.Kind == world.GroupDeleted:
			found(g)
		case c.Kind == world.Requested && c.Request.Op.Cloud:
			for _, g := range c.Request.Groups {
				found(g)
			}
		}
	})
}
