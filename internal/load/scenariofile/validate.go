package scenariofile

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// validator checks what one decoded scenario means, and fills in the defaults that depend on
// other values. It points at values by path, as a Problem does.
type validator struct {
	*loader
	root *node
	sc   *scenarios.Scenario
	cat  catalog.Catalog

	// cloud is nil if the scenario's is unknown, and then nothing is checked against it.
	cloud      *catalog.Cloud
	groups     map[string]*scenarios.Group
	groupNames []string
	zones      []string
	// resolved holds the workloads in order, and workloads the same by name.
	resolved  []*manifest.Workload
	workloads map[string]*manifest.Workload
	// everResolved also holds those that an apply step replaces.
	everResolved []*manifest.Workload
	scalers      []*manifest.Scaler
	knownOps     map[string]bool
}

func (v *validator) has(path string) bool { return v.root.locate(path).found }

// refuse reports the value at path, unless it, or what holds it, was already rejected.
func (v *validator) refuse(path, format string, args ...any) {
	p := v.root.locate(path)
	if p.rejected {
		v.complaints++
		return
	}
	v.fail(p.value.position, format, args...)
	p.value.rejected = p.found && p.value.kind == scalar
}

// refuseKey reports the key at path rather than its value.
func (v *validator) refuseKey(path, format string, args ...any) {
	if p := v.root.locate(path); !p.rejected {
		v.fail(p.key, format, args...)
	}
}

func (v *validator) warn(path, format string, args ...any) {
	v.note(v.root.locate(path).value.position, format, args...)
}

func index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func (v *validator) scenario() {
	sc := v.sc
	sc.Description = strings.TrimSpace(sc.Description)
	if v.has("version") && sc.Version != 1 && sc.Version != 2 {
		v.refuse("version", "version %d is unknown; leave the key out, or use a newer simrun", sc.Version)
	}
	sc.Version = 0
	if sc.Duration > maxDuration {
		v.refuse("duration", "duration is over the limit of 400 days")
	}
	if _, err := wellknown.ParseStart(sc.Start); err != nil {
		v.refuse("start", "start: %v", err)
	}
	v.findCloud()
	v.cluster()
	v.objects("objects", sc.Objects)
	v.applied()
	v.resolve()
	v.programs()
	v.model()
	v.timeline()
	v.limits()
	v.goals()
	v.invariants()
	v.assertions()
	if v.cloud != nil && len(v.groups) > 0 && !v.full() {
		v.invariantsOwnChecks()
	}
	v.catches()
	v.known()
}

// deeperChecks runs what relies on a valid scenario.
func (v *validator) deeperChecks() {
	v.warnOfResizesOutOfBounds()
	// A NodePool's nodes can have too many sizes and labels to hold the pods against.
	if !karpenter.HasPools(v.sc) {
		v.warnOfUnplaceablePods()
		v.selectors()
	}
	for _, check := range append([]func(*scenarios.Scenario) []catalog.Problem{v.cloud.Check}, v.cat.Checks...) {
		v.apply(check)
	}
}

func (v *validator) apply(check func(*scenarios.Scenario) []catalog.Problem) {
	if check == nil {
		return
	}
	for _, p := range check(v.sc) {
		if p.Warning {
			v.warn(p.Path, "%s", p.Message)
		} else {
			v.fail(v.root.locate(p.Path).value.position, "%s", p.Message)
		}
	}
}

func (v *validator) findCloud() {
	found, err := v.cat.FindCloud(v.sc.Cloud)
	if err == nil {
		v.sc.Cloud, v.cloud = found.Name, found
	} else if v.has("cloud") {
		v.refuse("cloud", "%v", err)
	}
}

// op checks that a pattern covers an operation of the scenario's cloud.
func (v *validator) op(path, pattern string) {
	if v.cloud == nil || !v.has(path) || v.knownOps[pattern] {
		return
	}
	covered := func(o catalog.Op) bool { return o.Matches(pattern) }
	if slices.ContainsFunc(v.cloud.Ops, covered) {
		if v.knownOps == nil {
			v.knownOps = map[string]bool{}
		}
		v.knownOps[pattern] = true
		return
	}
	for _, other := range v.cat.Clouds {
		if slices.ContainsFunc(other.Ops, covered) {
			v.refuse(path, "%s is an operation of %s, but the cloud is %s", prose.Quote(pattern), other.Name, v.cloud.Name)
			return
		}
	}
	hint := `"simrun list ops" has them all`
	if near := v.nearestOp(pattern); near != "" {
		hint = fmt.Sprintf("did you mean %q?", near)
	}
	v.refuse(path, "%s matches no operation; %s", prose.Quote(pattern), hint)
}

func (v *validator) nearestOp(pattern string) string {
	if v.full() {
		return ""
	}
	names := []string{"cloud.read", "cloud.write"}
	for _, o := range v.cloud.Ops {
		if strings.HasSuffix(strings.ToLower(o.Name), "."+strings.ToLower(pattern)) {
			return o.Name
		}
		names = append(names, o.Name)
		if strings.HasPrefix(o.Name, "kube.") {
			resource := o.Name[:strings.LastIndexByte(o.Name, '.')]
			names = append(names, resource+".read", resource+".write")
		}
	}
	return prose.Nearest(pattern, names)
}

func (v *validator) model() {
	if v.cloud == nil {
		return
	}
	names := namesOf(v.cloud.Switches, func(s catalog.Switch) string { return s.Name })
	for _, name := range sortedKeys(v.sc.Model) {
		if v.full() {
			return
		}
		path := "model." + name
		i := slices.Index(names, name)
		if i < 0 {
			v.refuseKey(path, "%s has no switch %s; %s", v.cloud.Name, prose.Quote(name), v.suggest(name, names))
			continue
		}
		value, err := parseSwitch(v.cloud.Switches[i], strings.TrimSpace(v.sc.Model[name]))
		if err != nil {
			v.refuse(path, "%s: %v", name, err)
		}
		v.sc.Model[name] = value
	}
}

func parseSwitch(s catalog.Switch, word string) (string, error) {
	switch {
	case len(s.Values) > 0:
		return choose(word, s.Values)
	case s.Default == "true" || s.Default == "false":
		on, err := parseBool(word)
		return strconv.FormatBool(on), err
	}
	d, err := ParseDuration(word)
	return d.String(), err
}

func (v *validator) limits() {
	nodes, pods := peaks{}, peaks{}
	for i, g := range v.sc.Groups {
		nodes.raise(g.Name, g.Size, index("groups", i)+".size")
	}
	staticPools(&nodes, "objects", v.sc.Objects)
	for _, w := range v.everResolved {
		pods.raise(w.Name, w.Replicas, w.Path+".replicas")
	}
	for i, step := range v.sc.Timeline {
		switch path := index("timeline", i); {
		case step.CreateGroup != nil:
			nodes.raise(step.CreateGroup.Name, step.CreateGroup.Size, path+".createGroup.size")
		case step.Resize != nil && step.Resize.Size != nil:
			nodes.raise(step.Resize.Group, *step.Resize.Size, path+".resize.size")
		case step.Resize != nil && step.Resize.Min != nil:
			// A cloud may raise the size to meet it.
			nodes.raise(step.Resize.Group, *step.Resize.Min, path+".resize.min")
		case step.Apply != nil:
			staticPools(&nodes, path+".apply.objects", step.Apply.Objects)
		case step.Patch != nil && step.Patch.Object == scenarios.ObjectGroup:
			nodes.raise(step.Patch.Group, replicasIn(step.Patch.Merge), path+".patch.merge.spec.replicas")
		case step.Curve != nil:
			pods.raise(step.Curve.Name, int(min(highest(step.Curve.Replicas), math.MaxInt32)), path+".curve.replicas")
		case step.ScaleWorkload != nil:
			pods.raise(step.ScaleWorkload.Name, step.ScaleWorkload.Replicas, path+".scaleWorkload.replicas")
		}
	}
	if nodes.total > catalog.MaxNodes {
		v.refuse(nodes.largestAt, "the scenario has %d nodes, over the limit of %d", nodes.total, catalog.MaxNodes)
		return
	}
	for _, w := range v.resolved {
		if group := w.Template.Spec.NodeSelector[wellknown.GroupLabel]; w.Kind == manifest.DaemonSet && group != "" {
			pods.raise(w.Name, nodes.each[group], w.Path)
		} else if w.Kind == manifest.DaemonSet {
			pods.raise(w.Name, nodes.total, w.Path)
		}
	}
	if pods.total > maxPods {
		v.refuse(pods.largestAt, "the scenario has %d pods, over the limit of %d", pods.total, maxPods)
	}
	if len(v.groups) > maxGroups {
		v.refuseKey("timeline", "the scenario has %d groups, over the limit of %d", len(v.groups), maxGroups)
	}
}

// peaks sums the largest size that each name ever has.
type peaks struct {
	each           map[string]int
	total, largest int
	largestAt      string
}

func (p *peaks) raise(name string, size int, path string) {
	if p.each == nil {
		p.each = map[string]int{}
	}
	if size > p.each[name] {
		p.total += size - p.each[name]
		p.each[name] = size
	}
	if size > p.largest {
		p.largest, p.largestAt = size, path
	}
}
