package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/world"
)

func TestReplaceBeforeDelete(t *testing.T) {
	drains := func(meanwhile func(*past)) func(*past) {
		return func(p *past) {
			p.choose(0, world.Drifted)
			meanwhile(p)
			p.deleteClaim(0)
		}
	}
	replaces := func(p *past) { p.launchAs(middling); p.wait(2 * time.Minute) }
	judgeAll(
		t,
		"replace-before-delete",
		poolTrial("another node has room", "held", 3, drains(func(*past) {})),
		poolTrial("it waits for the replacement", "held", 4, drains(replaces)),
		poolTrial("it does not wait", "violated", 4, drains(func(p *past) { p.launchAs(middling) })),
		poolTrial("a job ticks meanwhile", "violated", 4, drains(func(p *past) { p.keepBusy(3 * time.Minute) })),
		poolTrial(
			"a listing is late meanwhile",
			"violated",
			4,
			drains(func(p *past) { p.hit(late(time.Minute)); p.wait(time.Minute) }),
		),
		poolTrial("a new pod takes the room", "excused", 4, drains(func(p *past) { replaces(p); p.scale(5) })),
		poolTrial(
			"the node with room is lost",
			"excused",
			3,
			drains(func(p *past) { p.silence(3); p.wait(2 * time.Minute) }),
		),
		poolTrial(
			"it was lost long before",
			"violated",
			3,
			func(p *past) { p.silence(3); p.wait(5 * time.Minute); drains(func(*past) {})(p) },
		),
		poolTrial("it removes that node too", "violated", 3, drains(func(p *past) { p.choose(3, world.Drifted) })),
	)
}
