package invariants

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// waits sums up how long pods have waited for a node, as an assertion sees it.
type waits struct {
	Pods    int           `cel:"pods"`
	Mean    time.Duration `cel:"mean"`
	Median  time.Duration `cel:"median"`
	P95     time.Duration `cel:"p95"`
	Longest time.Duration `cel:"longest"`
}

// facts is the world as an assertion sees it. It is a CEL activation.
type facts struct {
	world    *cluster.Cluster
	groups   map[string]*world.Group
	calls    map[catalog.Op]int
	requests int
	tables   map[string]*lookup
	// later names the workloads that steps apply. Until then each is all zeroes.
	later []string
}

func newFacts(w *cluster.Cluster) *facts {
	f := &facts{world: w, groups: map[string]*world.Group{}, calls: map[catalog.Op]int{}}
	for _, g := range w.Scenario.AllGroups() {
		// A group that is not there yet is all zeroes.
		f.groups[g.Name] = &world.Group{}
	}
	if slices.ContainsFunc(w.Scenario.Timeline, func(s scenarios.Step) bool { return s.Apply != nil }) {
		for _, wl := range manifest.ResolveAll(w.Scenario, w.Naming).Workloads[len(w.Manifests.Workloads):] {
			f.later = append(f.later, wl.Name)
		}
	}
	f.tables = map[string]*lookup{
		"groups":    {find: inCEL(f.group), keys: f.groupNames},
		"nodes":     {find: inCEL(f.node), keys: f.nodeNames},
		"workloads": {find: inCEL(f.workload), keys: f.workloadNames},
		"calls":     {find: func(op string) ref.Val { return types.Int(f.callCount(op)) }, keys: f.opNames},
	}
	return f
}

func (f *facts) observe(c *judge.Change) {
	switch c.Kind {
	case world.GroupCreated:
		f.groups[c.Group.Name] = c.Group
	case world.Requested:
		f.calls[c.Request.Op]++
		f.requests++
	}
}

func (f *facts) ResolveName(name string) (any, bool) {
	switch name {
	case "now":
		return types.Duration{Duration: f.world.Now()}, true
	case "nodeHours":
		return types.Double(f.world.Usage().NodeHours), true
	case "cost":
		return types.Double(f.world.Usage().Cost), true
	case "evictions":
		return types.Int(f.world.Usage().Evictions), true
	case "podWait":
		return environment().CELTypeAdapter().NativeToValue(new(waits(f.world.PodWait()))), true
	}
	table, ok := f.tables[name]
	return table, ok
}

func (f *facts) Parent() interpreter.Activation { return nil }

func (f *facts) group(name string) *Group {
	g := f.groups[name]
	if g == nil {
		return nil
	}
	n := g.Count
	facts := &Group{
		Target: g.Target, Min: g.Min, Max: g.Max, Servers: n.Servers, Ready: n.Ready,
		Schedulable: n.Schedulable, Marked: n.Marked, Unregistered: n.Unregistered, Outside: n.Outside,
		Launched: n.Launched, Removed: n.Removed, NodeHours: f.world.NodeHours(g), Cost: f.world.Cost(g),
	}
	if i := slices.IndexFunc(g.Servers, func(s *world.Server) bool { return s.State.Member && s.State.Exists }); i >= 0 {
		facts.Oldest = f.world.Now() - g.Servers[i].Launched
	}
	return facts
}

func (f *facts) groupNames() []string { return slices.Collect(maps.Keys(f.groups)) }

func (f *facts) node(name string) *Node {
	s := f.world.Server(name)
	if s == nil || !s.State.Exists {
		return &Node{}
	}
	return &Node{Exists: true, Ready: s.State.Working, Marked: s.State.Marked, Cordoned: s.State.Cordoned}
}

func (f *facts) nodeNames() (names []string) {
	for _, g := range f.world.Groups {
		for _, s := range g.Servers {
			if s.State.Exists {
				names = append(names, s.Name)
			}
		}
	}
	return names
}

func (f *facts) workload(name string) *Workload {
	wl := f.world.Workload(name)
	if wl == nil && slices.Contains(f.later, name) {
		return &Workload{}
	} else if wl == nil {
		return nil
	}
	facts := &Workload{
		Running: wl.Running + wl.Stopping, Ready: wl.Serving, Pending: wl.Pending, Evicted: wl.Evicted,
		Replicas: wl.Replicas, Updated: wl.Updated(),
	}
	if wl.Daemon() {
		facts.Replicas = wl.Wanted()
	}
	return facts
}

func (f *facts) workloadNames() (names []string) {
	for _, wl := range f.world.Workloads {
		names = append(names, wl.Name)
	}
	for _, name := range f.later {
		if f.world.Workload(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

func (f *facts) callCount(pattern string) int {
	total := 0
	for op, n := range f.calls {
		if op.Matches(pattern) {
			total += n
		}
	}
	return total
}

func (f *facts) opNames() (names []string) {
	for op := range f.calls {
		names = append(names, op.Name)
	}
	return names
}

// lookup is a CEL map whose values are worked out when they are asked for.
type lookup struct {
	find func(string) ref.Val
	keys func() []string
}

func (l *lookup) list() traits.Lister {
	return types.NewStringList(types.DefaultTypeAdapter, slices.Sorted(slices.Values(l.keys())))
}

func (l *lookup) Find(key ref.Val) (ref.Val, bool) {
	name, _ := key.(types.String)
	found := l.find(string(name))
	return found, found != nil
}

func (l *lookup) Get(key ref.Val) ref.Val {
	if found, ok := l.Find(key); ok {
		return found
	}
	return types.NewErr("no such key: %v", key)
}

func (l *lookup) Contains(key ref.Val) ref.Val { return l.list().Contains(key) }
func (l *lookup) Iterator() traits.Iterator    { return l.list().Iterator() }
func (l *lookup) Size() ref.Val                { return types.Int(len(l.keys())) }
func (l *lookup) Type() ref.Type               { return types.MapType }
func (l *lookup) Value() any                   { return l }
func (l *lookup) Equal(other ref.Val) ref.Val  { return types.Bool(other == ref.Val(l)) }

func (l *lookup) ConvertToType(ref.Type) ref.Val { return types.NewErr("this map cannot be converted") }

func (l *lookup) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("this map cannot be converted")
}
