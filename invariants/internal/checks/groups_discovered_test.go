package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestGroupsDiscovered(t *testing.T) {
	judgeAll(t, "groups-discovered",
		trial{"it never asks", "violated", nil, func(p *past) { p.wait(11 * time.Minute) }},
		trial{"a listing shows it", "held", nil, func(p *past) { p.read(); twoHours(p) }},
		trial{"it asks by name", "held", nil, func(p *past) { p.request(func() {}); twoHours(p) }},
		trial{"reading a node is not enough", "violated", nil, func(p *past) {
			p.Emit(
				world.Change{
					Kind:    world.Requested,
					Request: &world.Request{Op: catalog.Op{Name: "kube.nodes.get"}, Groups: p.Groups},
				},
			)
			twoHours(p)
		}},
		trial{"a bystander", "idle", func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.Unmanaged = true }, twoHours},
		trial{"it is switched off", "off", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Invariants["groups-discovered"] = scenarios.InvariantSettings{Off: true}
		}, twoHours},
	)
}
