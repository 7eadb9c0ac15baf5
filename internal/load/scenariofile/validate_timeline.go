package scenariofile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

func (v *validator) timeline() {
	firings := 0
	for i := range v.sc.Timeline {
		if v.full() {
			return
		}
		step, path := &v.sc.Timeline[i], index("timeline", i)
		v.trigger(path, step)
		if firings <= maxFirings {
			firings += v.firings(step)
			if firings > maxFirings {
				v.refuse(path, "with their repeats, the steps fire more than the limit of %d times", maxFirings)
			}
		}
		var written []string
		for _, verb := range verbs {
			if _, ok := verb.of(step); ok {
				written = append(written, verb.name)
				verb.check(v, path+"."+verb.name, step)
				if v.cloud != nil && slices.Contains(v.cloud.Without, verb.name) {
					v.refuseKey(path+"."+verb.name, "%s cannot happen on %s", verb.name, v.cloud.Name)
				}
			}
		}
		if len(written) > 1 {
			v.refuse(path, `a step takes one verb, and this has %s; start each step with "- "`, strings.Join(written, " and "))
		} else if len(written) == 0 && !v.hasUnknownKey(path) {
			v.refuse(path, `a step needs a verb, such as deleteServer; "simrun list verbs" has them all`)
		}
	}
}

// hasUnknownKey reports whether a step has a key that was already refused, and may be its verb.
func (v *validator) hasUnknownKey(path string) bool {
	return slices.ContainsFunc(
		v.root.locate(path).value.entries,
		func(e entry) bool { return !slices.Contains(stepKeys, e.key) },
	)
}

func (v *validator) firings(step *scenarios.Step) int {
	times := 1
	if r := step.Repeat; r != nil && r.Every > 0 {
		until := v.sc.Duration
		if r.Until != nil {
			until = min(until, *r.Until)
		}
		times += int(min(max(until-step.At, 0)/r.Every, maxFirings))
	}
	if c := step.Curve; c != nil {
		times *= max(len(c.Replicas)+len(c.CPU), 1)
	}
	if step.Call != nil {
		times *= min(step.Call.Times, maxFirings+1) * (min(step.Call.Retries, maxFirings) + 1)
	}
	return times
}

func (v *validator) trigger(path string, step *scenarios.Step) {
	before, after := v.has(path+".before"), v.has(path+".after")
	switch {
	case before && after:
		v.refuseKey(path+".after", "a step takes before or after, not both")
	case before || after:
		step.Nth = max(step.Nth, 1)
	case !v.has(path + ".at"):
		v.refuse(path, `a step needs a trigger: "at", "before" or "after"`)
	case step.Nth != 0:
		v.refuseKey(path+".nth", "nth counts requests, so it needs before or after")
	}
	for key, pattern := range map[string]string{"before": step.Before, "after": step.After} {
		if _, err := ParseDuration(pattern); err == nil {
			v.refuse(path+"."+key, `%s takes an operation, not a time; did you mean "at"?`, key)
		}
		v.op(path+"."+key, pattern)
	}
	if end := v.sc.Duration; end > 0 && step.At >= end {
		v.refuse(path+".at", "at %s is not before the run ends at %s", prose.Duration(step.At), prose.Duration(end))
	}
	if r := step.Repeat; r != nil && r.Until != nil && *r.Until < step.At {
		v.refuse(path+".repeat.until", "until %s is before at %s", prose.Duration(*r.Until), prose.Duration(step.At))
	}
}

// needGroup checks a verb's group, and fills it in where there is only one.
func (v *validator) needGroup(path string, group *string) {
	switch {
	case v.has(path + ".group"):
		v.groupName(path+".group", *group)
	case len(v.groupNames) == 1:
		*group = v.groupNames[0]
	case len(v.groups) > 0:
		v.refuse(path, `there are several groups, so this needs "group"`)
	}
}

// splitNodeName takes GROUP-N apart.
func splitNodeName(name string) (group string, ok bool) {
	i := strings.LastIndexByte(name, '-')
	n, err := strconv.Atoi(name[i+1:])
	if i <= 0 || err != nil || strconv.Itoa(n) != name[i+1:] {
		return "", false
	}
	return name[:i], true
}

// nodeGroup checks a name of the form GROUP-N, and returns its group.
func (v *validator) nodeGroup(path, name string, others ...string) string {
	group, ok := splitNodeName(name)
	switch {
	case len(v.groups) == 0:
	case ok && v.groups[group] != nil:
		return group
	case ok:
		names := namesOf(v.groupNames, func(g string) string { return g + name[len(group):] })
		v.refuse(path, "the node %s is in no group; %s", prose.Quote(name), v.suggest(name, names))
	default:
		names := append(namesOf(v.groupNames, func(g string) string { return g + "-0" }), others...)
		v.refuse(path, "%s is not a node, which is written GROUP-N; %s", prose.Quote(name), v.suggest(name, names))
	}
	return ""
}

// nodes checks a choice of servers. wholeGroup is set if the verb can do without a node.
func (v *validator) nodes(path string, n *scenarios.Nodes, wholeGroup bool) {
	picks := []string{scenarios.Oldest, scenarios.Newest, scenarios.Random}
	if pick, err := choose(n.Node, picks); err == nil {
		n.Node = pick
		v.needGroup(path, &n.Group)
		v.workloadAt(path+".hosting", n.Hosting)
		return
	}
	switch {
	case v.has(path + ".node"):
		v.groupName(path+".group", n.Group)
		v.inGroup(path+".node", n.Node, v.nodeGroup(path+".node", n.Node, picks...), &n.Group)
	case wholeGroup:
		v.needGroup(path, &n.Group)
	default:
		v.groupName(path+".group", n.Group)
		v.refuse(path, `this needs "node": a name such as GROUP-0, or oldest, newest or random`)
		return
	}
	for _, key := range []string{"count", "over", "hosting"} {
		if v.has(path+"."+key) && !v.root.locate(path+".node").rejected {
			v.refuseKey(path+"."+key, "%s needs node: oldest, newest or random", key)
		}
	}
}

// inGroup sets the verb's group to the node's, unless it has another.
func (v *validator) inGroup(path, node, nodeGroup string, group *string) {
	if nodeGroup != "" && v.groups[*group] != nil && *group != nodeGroup {
		v.refuse(path, "the node %q is not in the group %q", node, *group)
	}
	*group = cmp.Or(*group, nodeGroup)
}

func (v *validator) patch(path string, p *scenarios.Patch) {
	v.nodes(path, &p.Nodes, true)
	if !v.has(path + ".object") {
		p.Object = defaultObject(p.Node)
	}
	if p.Object == scenarios.ObjectGroup && p.Node != "" {
		v.refuseKey(path+".node", "a patch of the group takes no node")
	}
	ofPool := p.Object == scenarios.ObjectGroup && v.isPool(p.Group)
	if v.cloud != nil && !ofPool && !slices.Contains(v.cloud.Patchable, p.Object) {
		v.refuse(
			path+".object",
			"%s has no %s object to patch; set object to one of: %s",
			v.cloud.Name,
			p.Object,
			strings.Join(v.cloud.Patchable, ", "),
		)
	}
}

func defaultObject(node string) string {
	if node == "" {
		return scenarios.ObjectGroup
	}
	return scenarios.ObjectNode
}

func (v *validator) resize(path string, r *scenarios.Resize) {
	v.needGroup(path, &r.Group)
	v.notOnPool(path, r.Group, "patch its limits or its replicas")
	switch {
	case r.Size == nil && r.Min == nil && r.Max == nil:
		v.refuse(path, "resize needs at least one of size, min and max")
	case r.Min != nil && v.cloud != nil && !v.cloud.Bounds:
		v.refuseKey(path+".min", "%s does not store a group's bounds, so only size can change", v.cloud.Name)
	case r.Max != nil && v.cloud != nil && !v.cloud.Bounds:
		v.refuseKey(path+".max", "%s does not store a group's bounds, so only size can change", v.cloud.Name)
	case v.root.locate(path + ".max").rejected:
	case r.Min != nil && r.Max != nil && *r.Min > *r.Max:
		v.refuse(path+".min", "min %d is above max %d", *r.Min, *r.Max)
	case r.Size != nil && r.Min != nil && *r.Size < *r.Min:
		v.refuse(path+".size", "size %d is below min %d", *r.Size, *r.Min)
	case r.Size != nil && r.Max != nil && *r.Size > *r.Max:
		v.refuse(path+".size", "size %d is above max %d", *r.Size, *r.Max)
	}
}

// warnOfResizesOutOfBounds does not refuse them, since some clouds let an operator do that.
func (v *validator) warnOfResizesOutOfBounds() {
	rebounded := map[string]bool{}
	for _, step := range v.sc.Timeline {
		if r := step.Resize; r != nil && (r.Min != nil || r.Max != nil) {
			rebounded[r.Group] = true
		}
	}
	for i, step := range v.sc.Timeline {
		r := step.Resize
		if r == nil || rebounded[r.Group] || !v.cloud.Bounds {
			continue
		}
		if g := v.groups[r.Group]; *r.Size < g.Min || *r.Size > g.Max {
			v.warn(
				index("timeline", i)+".resize.size",
				"size %d is outside the bounds of %q, %d to %d, and the cloud may hold it to them",
				*r.Size,
				g.Name,
				g.Min,
				g.Max,
			)
		}
	}
}

func (v *validator) stockout(path string, s *scenarios.Stockout) {
	v.stockoutTypes(path, s)
	if !v.has(path + ".zone") {
		if v.has(path+".group") || s.InstanceType == "" && s.CapacityType == "" {
			v.needGroup(path, &s.Group)
		}
		return
	}
	v.zoneName(path+".zone", s.Zone)
	if v.has(path + ".group") {
		v.refuseKey(path+".zone", "stockout takes group or zone, not both")
	}
}

func (v *validator) stockoutTypes(path string, s *scenarios.Stockout) {
	if karpenter.HasPools(v.sc) {
		return // The cloud knows its catalogue.
	}
	var types []string
	for _, g := range v.sc.AllGroups() {
		for _, shape := range nodeshape.Shapes(g) {
			if shape.InstanceType != "" && !slices.Contains(types, shape.InstanceType) {
				types = append(types, shape.InstanceType)
			}
		}
	}
	if name := s.InstanceType; name != "" && !slices.Contains(types, name) {
		v.refuse(path+".instanceType", "no group states the instance type %s; %s", prose.Quote(name), v.suggest(name, types))
	}
}

func (v *validator) apiFault(path string, f *scenarios.APIFault) {
	v.op(path+".op", f.Op)
	v.groupName(path+".group", f.Group)
	if v.has(path+".status") && (f.Status < 400 || f.Status > 599) {
		v.refuse(path+".status", "status %d is not an HTTP error, from 400 to 599", f.Status)
	}
	if !v.has(path + ".effect") {
		f.Effect = scenarios.EffectError
		if f.Rate > 0 {
			f.Effect = scenarios.EffectThrottle
		}
	}
	if v.has(path+".burst") && !v.has(path+".rate") {
		v.refuseKey(path+".burst", "burst needs rate")
	}
	switch delayed := v.has(path + ".delay"); {
	case f.Effect == "":
	case f.Effect == scenarios.EffectDelay && !delayed:
		v.refuse(path, `effect: delay needs "delay"`)
	case f.Effect != scenarios.EffectDelay && delayed:
		v.refuseKey(path+".delay", "delay needs effect: delay")
	}
	for _, key := range []string{"status", "code"} {
		errorless := []string{scenarios.EffectDelay, scenarios.EffectHang, scenarios.EffectFalseRead}
		if slices.Contains(errorless, f.Effect) && v.has(path+"."+key) {
			v.refuseKey(path+"."+key, "effect: %s returns no error, so it takes no %s", f.Effect, key)
		}
	}
	v.deceptiveFault(path, f)
}

// deceptiveFault checks the effects that answer with a success.
func (v *validator) deceptiveFault(path string, f *scenarios.APIFault) {
	falseRead, failLater := f.Effect == scenarios.EffectFalseRead, f.Effect == scenarios.EffectFailLater
	switch {
	case !falseRead && f.Size != nil:
		v.refuseKey(path+".size", "size needs effect: falseRead")
	case falseRead && (f.Size == nil || f.Group == ""):
		v.refuse(path, `effect: falseRead needs a "group", and the "size" to give for it`)
	case failLater && v.has(path+".status"):
		v.refuseKey(path+".status", "effect: failLater accepts the request, so it takes no status; give the operation's code")
	case v.cloud == nil:
	case failLater && !v.cloud.FailsLater:
		v.refuse(path+".effect", "%s has no operations that could fail later; use effect: error", v.cloud.Name)
	case falseRead && !v.cloud.FalseReads:
		v.refuse(path+".effect", "%s cannot give a false size; use staleReads", v.cloud.Name)
	}
}

func (v *validator) staleReads(path string, s *scenarios.StaleReads) {
	v.op(path+".op", s.Op)
	isRead := func(o catalog.Op) bool { return !o.Write && o.Matches(s.Op) }
	if v.cloud != nil && v.has(path+".op") && !slices.ContainsFunc(v.cloud.Ops, isRead) {
		v.refuse(path+".op", "%s matches only writes, and staleReads needs a read", prose.Quote(s.Op))
	}
}

func (v *validator) dropWatch(path string, d *scenarios.DropWatch) {
	if v.cloud == nil || d.Resource == "*" {
		return
	}
	var watchable []string
	for _, o := range v.cloud.Ops {
		if resource, ok := strings.CutSuffix(o.Name, ".watch"); ok {
			watchable = append(watchable, strings.TrimPrefix(resource, "kube."))
		}
	}
	resource, err := choose(d.Resource, watchable)
	d.Resource = resource
	if err != nil {
		v.refuse(path+".resource", "resource: %v", err)
	}
}

func (v *validator) call(path string, c *scenarios.Call) {
	written := 0
	for _, key := range []string{"deleteNodes", "increaseSize", "decreaseTargetSize"} {
		if v.has(path + "." + key) {
			written++
		}
	}
	if written != 1 {
		v.refuse(path, "call needs exactly one of deleteNodes, increaseSize and decreaseTargetSize")
	}
	if !v.has(path + ".deleteNodes") {
		v.needGroup(path, &c.Group)
		return
	}
	if len(c.DeleteNodes) == 0 {
		v.refuse(path+".deleteNodes", "deleteNodes must not be empty")
	}
	v.groupName(path+".group", c.Group)
	for i, name := range c.DeleteNodes {
		at := index(path+".deleteNodes", i)
		v.inGroup(at, name, v.nodeGroup(at, name), &c.Group)
	}
}
