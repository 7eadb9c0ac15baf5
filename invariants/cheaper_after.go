package invariants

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

const (
	// sameDecision is how close together the writes of one consolidation come.
	sameDecision = time.Second
	// priceAge is how long an autoscaler may go by an old price.
	priceAge = 13 * time.Hour
)

// consolidation is the nodes that were chosen together, and the claims that were made for them.
type consolidation struct {
	at             time.Duration
	chosen, making []*world.NodeClaim
}

func checkCheaperAfter(check *judge.Check) {
	latest := &consolidation{at: -world.Never / 2}
	replaces := map[*world.NodeClaim]*consolidation{}
	doubted := -world.Never / 2
	check.On(func(c *judge.Change) {
		claim, now := c.NodeClaim, check.World.Now()
		switch {
		case c.Kind == world.PriceChanged, c.Kind == world.Answered && c.Request.Op.Cloud && !c.Request.Op.Write &&
			c.Request.Fault != nil && len(c.Request.Groups) == 0:
			doubted = now
		case c.Kind == world.NodeClaimDisrupted && claim.Disruption == world.Underutilized:
			if now-latest.at > sameDecision {
				latest = &consolidation{}
			}
			latest.at, latest.chosen = now, append(latest.chosen, claim)
		case c.Kind == world.NodeClaimCreated && now-latest.at <= sameDecision && !otherNeed(check, latest):
			latest.making, replaces[claim] = append(latest.making, claim), latest
			if len(latest.making) == 2 {
				check.Violate(c.Group, "", "it claimed more than one node to consolidate %s", namesOf(latest.chosen))
			}
		case c.Kind == world.NodeClaimLaunched && replaces[claim] != nil:
			judgePrice(check, claim.Server, replaces[claim].chosen, now-doubted < priceAge)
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

func judgePrice(check *judge.Check, s *world.Server, replaced []*world.NodeClaim, doubted bool) {
	check.Judged = true
	saved, excuse := 0.0, ""
	for _, c := range replaced {
		if c.Server != nil {
			saved += c.Server.Shaped().ListPrice
		}
	}
	if doubted {
		excuse = "a price had changed, or a fault may have kept it from reading the prices"
	}
	// A sum of prices can round either way, so an equal price is let pass.
	if price := s.Shaped().ListPrice; price > saved*(1+1e-9) {
		check.Violate(s.Group, excuse, "to consolidate %s, at %.4f an hour, it launched %s, which is %s at %.4f",
			namesOf(replaced), saved, s.Name, s.Shaped().InstanceType, price)
	}
}

func namesOf(claims []*world.NodeClaim) string {
	var names []string
	for _, c := range claims {
		names = append(names, nameOf(c))
	}
	return strings.Join(names, " and ")
}
