package checks

import (
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var cheaperAfter = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "cheaper-after",
		Promise: "A consolidation adds at most one node, which costs less than those that it replaces.",
		OfPools: true,
	},
	Start: always(checkCheaperAfter),
}

// sameDecision is how close together the writes of one consolidation come.
const sameDecision = time.Second

// consolidation is the nodes that were chosen together, and the claims that were made for them.
type consolidation struct {
	at             time.Duration
	chosen, making []*world.NodeClaim
}

func checkCheaperAfter(check *judge.Check) {
	latest := &consolidation{at: -world.Never / 2}
	replaces := map[*world.NodeClaim]*consolidation{}
	check.On(func(c *judge.Change) {
		claim, now := c.NodeClaim, check.World.Now()
		switch {
		case c.Kind == world.NodeClaimDisrupted && claim.Disruption == world.Underutilized:
			if now-latest.at > sameDecision {
				latest = &consolidation{}
			}
			latest.at, latest.chosen = now, append(latest.chosen, claim)
		case c.Kind == world.NodeClaimCreated && now-latest.at <= sameDecision && !otherNeed(check, latest):
			latest.making, replaces[claim] = append(latest.making, claim), latest
			if len(latest.making) == 2 {
				check.Violate(c.Group, "it claimed more than one node to consolidate %s", namesOf(latest.chosen))
			}
		case c.Kind == world.NodeClaimLaunched && replaces[claim] != nil:
			k := replaces[claim]
			check.Decision(c, k.at, func(v *judge.View) string { return judgePrice(v, claim.Server, k.chosen) })
			delete(replaces, claim)
		}
	})
}

// otherNeed reports whether a new claim may be for pods that are not those of the consolidation.
func otherNeed(check *judge.Check, k *consolidation) bool {
	return check.World.Pending > 0 || slices.ContainsFunc(check.World.Groups, func(g *world.Group) bool {
		return slices.ContainsFunc(g.NodeClaims, func(c *world.NodeClaim) bool {
			return c.Leaving() && !slices.Contains(k.chosen, c) && c.Server != nil && len(undrained(c.Server.Node)) > 0
		})
	})
}

func judgePrice(v *judge.View, s *world.Server, replaced []*world.NodeClaim) string {
	saved := 0.0
	for _, c := range replaced {
		if c.Server != nil {
			price, _ := v.Price(c.Server.Shaped())
			saved += price
		}
	}
	// A sum of prices can round either way, so an equal price is let pass.
	price, known := v.Price(s.Shaped())
	return complain(
		known && price > saved*(1+1e-9),
		"to consolidate %s, at %.4f an hour, it launched %s, which is %s at %.4f",
		namesOf(replaced),
		saved,
		s.Name,
		s.Shaped().InstanceType,
		price,
	)
}

func namesOf(claims []*world.NodeClaim) string {
	var names []string
	for _, c := range claims {
		names = append(names, nameOf(c))
	}
	return strings.Join(names, " and ")
}
