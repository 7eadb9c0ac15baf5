package cloudtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
)

var rules = []rule{
	{name: "a read shows the group", check: readShowsGroup},
	{name: "a read gives the same answer again", check: readRepeats},
	{name: "an empty group can be read and grown", check: emptyGroupGrows},
	{name: "a raised target launches servers", check: raisedTargetLaunches},
	{name: "a stockout keeps servers from launching", check: stockoutHolds, verb: "stockout"},
	{name: "a removal ends the named server", check: removalEndsNamed},
	{name: "a repeated removal ends no other server", check: repeatedRemoval},
	{name: "a refused resize is judged too", check: refusedResizeIsAsked},
	{name: "a refused removal is judged too", check: refusedRemovalIsAsked},
	{name: "a missing group is refused", check: missingGroupIsRefused, verb: "deleteGroup"},
	{name: "the SDK understands injected errors", check: errorsReachTheSDK, verb: "apiFault"},
	{name: "a fault can name the group of a write", check: writesNameTheirGroup, verb: "apiFault"},
}

const bootTime = 5 * time.Minute

func readShowsGroup(b *bench) error {
	if err := b.agrees(workers); err != nil {
		return err
	}
	if !b.group(workers).SeenBy(b.engine.World.Programs[0]).Group.Ever {
		return fmt.Errorf("no read of %s called Group.Target, so a race with an operator would be misjudged", workers)
	}
	if slices.Contains(b.cloud.Without, "resize") {
		return nil
	}
	b.apply("resize: {group: workers, size: 4}")
	b.wait(bootTime)
	return b.agrees(workers)
}

func readRepeats(b *bench) error {
	var answers [2][]string
	for i := range answers {
		b.answers = nil
		if _, err := b.read(workers); err != nil {
			return err
		}
		answers[i] = b.answers
	}
	if !slices.Equal(answers[0], answers[1]) {
		return fmt.Errorf(
			"a run replays only if answers depend on no real clock, counter or map order; got\n%s\nand then\n%s",
			strings.Join(answers[0], "\n"),
			strings.Join(answers[1], "\n"),
		)
	}
	return nil
}

func emptyGroupGrows(b *bench) error {
	if err := b.agrees(empty); err != nil {
		return err
	}
	return b.grows(empty, 1)
}

func raisedTargetLaunches(b *bench) error { return b.grows(workers, 5) }

func stockoutHolds(b *bench) error {
	b.apply("stockout: {group: workers, for: 1h}")
	_ = b.resize(workers, 5) // The cloud may refuse at once, or accept and wait.
	b.wait(bootTime)
	if servers := b.group(workers).Count.Servers; servers != 3 {
		return fmt.Errorf("%s has %d servers after a resize in a stockout, and should have its first 3", workers, servers)
	}
	_, err := b.read(workers)
	return err
}

func removalEndsNamed(b *bench) error { return b.removes(1) }

func repeatedRemoval(b *bench) error { return b.removes(2) }

func refusedResizeIsAsked(b *bench) error {
	tooMany := b.group(workers).Max + 1
	_ = b.resize(workers, tooMany) // It may well be refused.
	if !slices.Contains(b.asked, tooMany) {
		return fmt.Errorf(
			"a request for %d servers, above the maximum, went unrecorded; call Group.Ask before you refuse",
			tooMany,
		)
	}
	return nil
}

func refusedRemovalIsAsked(b *bench) error {
	_ = b.remove(smallest, b.node(smallest+"-0")) // It may well be refused.
	if !slices.Contains(b.asked, 0) {
		return fmt.Errorf(
			"a removal from %s, at its minimum, went unrecorded; call Group.AskToRemove before you refuse",
			smallest,
		)
	}
	return nil
}

func missingGroupIsRefused(b *bench) error {
	node := b.node(workers + "-0")
	b.apply("deleteGroup: {group: workers}")
	b.wait(bootTime)
	if shown, err := b.read(workers); err == nil && (shown.Target > 0 || len(shown.ProviderIDs) > 0) {
		return fmt.Errorf("a deleted group still reads as %+v", shown)
	}
	if b.resize(workers, 4) == nil {
		return fmt.Errorf("a resize of a deleted group succeeded; refuse it when Request.Group is nil")
	}
	_ = b.remove(workers, node) // Some clouds take that for done.
	return nil
}

// calls makes each of the client's calls once.
func (b *bench) calls() []error {
	_, err := b.read(workers)
	return []error{err, b.resize(workers, 4), b.remove(workers, b.node(workers+"-0"))}
}

var callNames = []string{"Read", "Resize", "Remove"}

func errorsReachTheSDK(b *bench) error {
	for _, effect := range []string{"error", "throttle"} {
		b.apply(`apiFault: {op: "cloud.*", effect: ` + effect + `, for: 1m}`)
		b.statuses = nil
		for i, err := range b.calls() {
			if err == nil {
				return fmt.Errorf(
					"%s succeeded under the effect %s; Spec.Error must answer with the status that it is given",
					callNames[i],
					effect,
				)
			}
		}
		if effect == "throttle" && !slices.Contains(b.statuses, http.StatusTooManyRequests) &&
			slices.Contains(b.statuses, http.StatusInternalServerError) {
			return fmt.Errorf("throttling is answered as a server's error; Spec.Error must heed the status that it is given")
		}
		b.wait(2 * time.Minute)
	}
	return nil
}

func writesNameTheirGroup(b *bench) error {
	b.apply("apiFault: {op: cloud.write, group: workers, effect: error, for: 1m}")
	for i, err := range b.calls()[1:] {
		if err == nil {
			return fmt.Errorf(
				"a fault on the group missed %s; give its route a {group} wildcard, or set Route.Group",
				callNames[i+1],
			)
		}
	}
	return nil
}

func (b *bench) grows(group string, target int) error {
	if err := b.resize(group, target); err != nil {
		return fmt.Errorf("a resize within bounds failed: %w", err)
	}
	b.wait(bootTime)
	if ready := b.group(group).Count.Ready; ready != target {
		return fmt.Errorf(
			"%s has %d Ready nodes after a resize to %d; the route must call Group.SetTarget or Launch",
			group,
			ready,
			target,
		)
	}
	return b.agrees(group)
}

// removes names a server that is neither the oldest nor the newest, which a bare decrement would hit by luck.
func (b *bench) removes(times int) error {
	node := b.node(workers + "-1")
	if err := b.remove(workers, node); err != nil {
		return fmt.Errorf("a removal above the minimum failed: %w", err)
	}
	for range times - 1 {
		_ = b.remove(workers, node) // It may be refused.
	}
	b.wait(bootTime)
	var left []string
	for _, s := range b.group(workers).Live() {
		left = append(left, s.Name)
	}
	if !slices.Equal(left, []string{workers + "-0", workers + "-2"}) {
		return fmt.Errorf(
			"removing workers-1 of three servers left %v; the route must call Group.Remove with the server's ID",
			left,
		)
	}
	return b.agrees(workers)
}

// agrees holds a read against the truth.
func (b *bench) agrees(group string) error {
	shown, err := b.read(group)
	if err != nil {
		return fmt.Errorf("a read of %s failed: %w", group, err)
	}
	g := b.group(group)
	var nodes []string
	for _, s := range g.Live() {
		nodes = append(nodes, s.ProviderID)
	}
	slices.Sort(nodes)
	switch bounds := (catalog.Range{Min: g.Min, Max: g.Max}); {
	case shown.Target != g.Target:
		return fmt.Errorf("%s reads a target of %d, and has one of %d", group, shown.Target, g.Target)
	case b.cloud.Bounds && bounds != catalog.Range{Min: shown.Min, Max: shown.Max}:
		return fmt.Errorf("%s reads bounds of %d to %d, and has %d to %d", group, shown.Min, shown.Max, g.Min, g.Max)
	case !slices.Equal(slices.Sorted(slices.Values(shown.ProviderIDs)), nodes):
		return fmt.Errorf(
			"the autoscaler cannot match %s to its Nodes: the API gives %v, and Identify gave %v",
			group,
			shown.ProviderIDs,
			nodes,
		)
	}
	return nil
}
