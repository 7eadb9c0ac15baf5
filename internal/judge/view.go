package judge

import (
	"iter"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// Some races no client can win. So a rule is asked twice: of the truth, and then of what the autoscaler had been
// shown. If it finds nothing wrong there, the violation is excused. A rule has no excuses of its own.

// Rule says what is wrong with one of the autoscaler's actions in some view of the world, or returns "".
type Rule func(*View) string

// View is the world as it is, or as the autoscaler may have seen it.
type View struct {
	judge  *Judge
	action *Change
	// decided is when it chose to act. It may lack each topic's changes from the horizon on, which is Never
	// for the truth. Faults account for behind of that, and for stale of them it cannot even trust its own writes.
	decided                time.Duration
	horizon, behind, stale [topics]time.Duration
	// cut is the time before which it has missed nothing.
	cut time.Duration
	// write is set if the action is judged by the read before its request.
	write  *sight
	groups map[*world.Group]*GroupView

	// firstMissed is when the first change came that the rule would have seen in the truth. Misled is set if
	// a fault hid one.
	firstMissed time.Duration
	misled      bool
}

// Write judges the change that a request to the cloud has made. That rests on its latest read of the group.
func (c *Check) Write(action *Change, rule Rule) {
	c.ask(action, rule, func() string {
		s := c.sightBehind(action)
		v := c.viewAt(action, action.sent(c.World.Now()), -world.Never, false)
		v.write = &s
		if rule(v) != "" {
			return ""
		}
		return excuseOf(v.misled)
	})
}

// Decision judges an action that it chose at some time, on whatever it had been shown in the minute before.
func (c *Check) Decision(action *Change, decided time.Duration, rule Rule) {
	c.ask(action, rule, func() string {
		// It saw the world at some moment, so each change that the rule finds missing is given back in turn.
		const mostMoments = 200
		for _, faultsAlone := range []bool{true, false} {
			for cut, tries := -world.Never, 0; cut != world.Never && tries < mostMoments; tries++ {
				v := c.viewAt(action, decided, cut, faultsAlone)
				if rule(v) == "" {
					return excuseOf(v.misled)
				}
				cut = min(v.firstMissed, world.Never-1) + 1
			}
		}
		return ""
	})
}

func (c *Check) ask(action *Change, rule Rule, excuse func() string) {
	c.Judged = true
	truth := &View{judge: c.Judge, action: action, cut: world.Never}
	for topic := range topics {
		truth.horizon[topic] = world.Never
	}
	if complaint := rule(truth); complaint != "" {
		c.Report(Violation{Group: action.Group, Message: complaint, Excuse: excuse()})
	}
}

func (j *Judge) viewAt(action *Change, decided, cut time.Duration, faultsAlone bool) *View {
	v := &View{judge: j, action: action, decided: decided, cut: cut, firstMissed: world.Never}
	fresh := j.shown.freshSince(decided)
	for topic := range topics {
		stale, failing := j.shown.behind(topic, action.Group, decided)
		v.stale[topic], v.behind[topic] = stale, max(stale, failing)
		v.horizon[topic] = max(fresh-v.behind[topic], cut)
		if faultsAlone && v.behind[topic] == 0 {
			v.horizon[topic] = world.Never
		}
	}
	if read := j.shown.pricesAsOf(decided); read == -world.Never {
		v.horizon[Prices] = read
	} else {
		v.horizon[Prices] = max(read-v.stale[Prices], cut)
	}
	return v
}

// missed reports whether the view lacks a change of some topic.
func (v *View) missed(topic Topic, at time.Duration) bool {
	if at < v.horizon[topic] {
		return false
	}
	v.firstMissed, v.misled = min(v.firstMissed, at), v.misled || v.behind[topic] > 0
	return true
}

// Of returns a group, before the change of its target that is being judged.
func (v *View) Of(g *world.Group) *GroupView {
	if v.groups[g] != nil {
		return v.groups[g]
	}
	target := g.Target
	if g == v.action.Group && v.action.Kind == world.TargetChanged {
		target = v.action.From
	}
	s := v.sightOf(g)
	seen := v.judge.seen(g, target, s)
	if seen.firstMissed != world.Never {
		v.firstMissed, v.misled = min(v.firstMissed, seen.firstMissed), v.misled || s.staleServers
	}
	if v.groups == nil {
		v.groups = map[*world.Group]*GroupView{}
	}
	v.groups[g] = seen
	return seen
}

func (v *View) sightOf(g *world.Group) sight {
	if v.write != nil {
		return *v.write
	}
	cloud := v.horizon[Cloud]
	if _, failing := v.judge.shown.behind(Cloud, g, v.decided); failing > 0 && v.cut != world.Never {
		// It goes by its latest read of a group that it cannot read now.
		cloud = max(min(cloud, v.decided-failing, g.SeenBy(v.judge.Program()).Group.Of), v.cut)
	}
	return sight{
		cloud: cloud, bounds: cloud, servers: min(cloud, v.horizon[Nodes], v.horizon[Claims]), acted: v.decided,
		staleCloud: v.stale[Cloud] > 0, staleServers: v.stale[Cloud]+v.stale[Nodes] > 0,
	}
}

// TargetMeant returns the target that the action was to leave, starting from the view's.
func (v *View) TargetMeant() int { return v.judge.targetMeant(v.action, v.Of(v.action.Group)) }

func (j *Judge) targetMeant(c *Change, g *GroupView) int {
	if j.writeBehind(c).relative {
		return g.Target + c.To - c.From
	}
	return c.To
}

// State returns that of a server.
func (v *View) State(s *world.Server) world.State {
	if was, differs := v.Of(s.Group).was[s]; differs {
		return was
	}
	return s.State
}

// Spec returns that of a server's Node, which must have registered.
func (v *View) Spec(s *world.Server) world.NodeSpec {
	return v.judge.history.specs[s].asSeen(func(at time.Duration) bool { return v.missed(Nodes, at) })
}

// Unseen reports whether the view lacks that a pod has come to its node. A mark closes a node, so that one more
// look shows every pod that came before it. It can mark the node that it acts on, and that is its precondition.
func (v *View) Unseen(p *world.Pod) bool {
	if s := p.Node.Server; s == v.action.server() && v.cut != world.Never {
		closed := v.decided
		if v.State(s).Marked || v.action.Was.Marked {
			closed = min(closed, v.judge.doings[s].marked)
		}
		if p.Bound <= closed-v.behind[Pods] {
			return false
		}
	}
	return v.missed(Pods, p.Bound)
}

// PodsAsOf is the latest time of which it is sure to know what pods there are, and where.
func (v *View) PodsAsOf() time.Duration {
	behind := max(v.behind[Pods], v.behind[Nodes])
	v.misled = v.misled || behind > 0
	return v.judge.World.Now() - behind
}

// Witnessed reports whether it has heard of something that happened to a pod, and has been able to note that.
func (v *View) Witnessed(at time.Duration) bool {
	if v.cut == world.Never {
		return true
	}
	inGap := slices.ContainsFunc(v.judge.shown.gaps, func(gap stretch) bool { return gap.from <= at && at <= gap.until })
	v.misled = v.misled || inGap
	return !inGap && !v.missed(Pods, at) && !v.missed(Claims, at)
}

// Pool returns what the owner has asked of a pool.
func (v *View) Pool(g *world.Group) *world.Pool {
	p := g.Pool
	for p.Before != nil && v.missed(Pools, p.Since) {
		p = p.Before
	}
	return p
}

// Time is the time of day.
func (v *View) Time() time.Time {
	return v.judge.World.Time(min(v.horizon[Pools], v.judge.World.Now()))
}

// Claims visits a pool's claims. It knows which it has chosen, unless stale answers deny that.
func (v *View) Claims(g *world.Group) iter.Seq2[*world.NodeClaim, world.NodeClaimState] {
	return func(yield func(*world.NodeClaim, world.NodeClaimState) bool) {
		for _, c := range slices.Concat(g.NodeClaims, v.judge.history.removed[g]) {
			state := v.judge.history.claims[c].asSeen(func(at time.Duration) bool { return v.missed(Claims, at) })
			if c == v.action.NodeClaim || v.stale[Claims] == 0 {
				state.Disruption = c.Disruption
			}
			if !yield(c, state) {
				return
			}
		}
	}
}

// Price returns what the cloud says that a shape costs. It is not known if a fault has kept it from every price.
func (v *View) Price(s *world.Shape) (price float64, known bool) {
	if v.horizon[Prices] == -world.Never {
		v.misled = true
		return 0, false
	}
	price = s.ListPrice
	for _, past := range slices.Backward(s.PastPrices) {
		if v.missed(Prices, past.Until) {
			price = past.Price
		}
	}
	return price, true
}
