package checks

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

var maxNodeAge = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "max-node-age",
		Promise:  "No node outlives the configured age for long.",
		Settings: []string{"age", "within"},
		Check:    checkAgeIsGiven,
	},
	NeedsLoop: true,
	Start:     always(checkMaxNodeAge),
}

// checkAgeIsGiven finds a scenario that turns the check on, and gives it no age to go by.
func checkAgeIsGiven(sc *scenarios.Scenario, _ []catalog.Op) []catalog.Problem {
	settings, written := sc.Invariants["max-node-age"]
	configured := sc.Autoscaler.Config != nil &&
		slices.ContainsFunc(
			sc.Autoscaler.Config.NodeGroups,
			func(g scenarios.EscalatorGroup) bool { return g.MaxNodeAge != "" },
		)
	if !written || settings.Off || settings.Age != nil || configured || karpenter.HasPools(sc) {
		return nil
	}
	return []catalog.Problem{{
		Path: "invariants.max-node-age", Warning: true,
		Message: "max-node-age has no age to go by, so it would check nothing; write {age: 24h}",
	}}
}

// ageLimit returns the age at which a group's nodes are due for replacement, or 0.
func ageLimit(check *judge.Check, g *world.Group) time.Duration {
	return setting(check.World.Scenario.Invariants["max-node-age"].Age, check.Policy(g).MaxNodeAge)
}

func checkMaxNodeAge(check *judge.Check) {
	limited := func(g scenarios.Group) bool { return check.PolicyFor(g).MaxNodeAge > 0 }
	if check.Settings.Age == nil && !slices.ContainsFunc(check.World.Scenario.AllGroups(), limited) {
		check.Off = len(check.World.Manifests.Pools) == 0
		watchExpiry(check)
		return
	}
	deadlines := map[*world.Server]*judge.Deadline{}
	check.On(func(c *judge.Change) {
		s := c.Server
		if c.Kind == world.NodeRegistered && ageLimit(check, s.Group) > 0 {
			age, created := ageLimit(check, s.Group), c.Node.Created
			within := setting(check.Settings.Within, time.Hour)
			deadlines[s] = check.NewDeadline(s.Group, judge.Grow|judge.Remove, within, func() string {
				return fmt.Sprintf("%s has been past the maximum age of %s", s.Name, prose.Rounded(age))
			})
			deadlines[s].NotBefore = func() time.Duration { return created + age }
		}
		if d := deadlines[s]; d != nil {
			aging := s.State.Registered && s.State.Exists && !s.State.Deleting && !s.Detached
			d.Set(aging && check.Tends(s.Group) && !check.OptedOut(s) && !check.CordonedByOthers(s))
			if !aging {
				delete(deadlines, s)
			}
		}
	})
}

// watchExpiry is the check for a pool, where each claim has its own age and nothing exempts it.
func watchExpiry(check *judge.Check) {
	deadlines := map[*world.NodeClaim]*judge.Deadline{}
	check.On(func(c *judge.Change) {
		claim := c.NodeClaim
		if claim == nil || claim.Server == nil || claim.ExpireAfter > check.World.Scenario.Duration-claim.Created {
			return
		}
		if deadlines[claim] == nil {
			deadlines[claim] = check.NewDeadline(
				c.Group,
				judge.Remove,
				setting(check.Settings.Within, time.Hour),
				func() string {
					return fmt.Sprintf("%s has been past its expireAfter of %s", claim.Server.Name, prose.Rounded(claim.ExpireAfter))
				},
			)
			deadlines[claim].NotBefore = func() time.Duration { return claim.Created + claim.ExpireAfter }
		}
		check.Judged = check.Judged || claim.Why == world.Expired
		deadlines[claim].Set(!claim.Deleting && !check.Policy(c.Group).Unmanaged)
	})
}
