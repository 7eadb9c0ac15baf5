package scenariofile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/knownbugs"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

func (v *validator) invariantNames() []string {
	return namesOf(v.cat.Invariants, func(i catalog.Invariant) string { return i.Name })
}

func (v *validator) invariants() {
	names := v.invariantNames()
	for _, name := range sortedKeys(v.sc.Invariants) {
		path := "invariants." + name
		i := slices.Index(names, name)
		switch {
		case v.full():
			return
		case i < 0:
			v.refuseKey(path, "unknown invariant %s; %s", prose.Quote(name), v.suggest(name, names))
		case v.cat.Invariants[i].Fixed:
			v.refuseKey(path, "%s cannot be tuned or turned off", name)
		case !v.sc.Invariants[name].Off:
			v.settings(path, v.cat.Invariants[i])
		}
	}
}

func (v *validator) settings(path string, invariant catalog.Invariant) {
	takes := "it can only be turned off"
	if len(invariant.Settings) > 0 {
		takes = "it takes " + strings.Join(invariant.Settings, ", ")
	}
	for _, key := range keysOf(reflect.TypeFor[scenarios.InvariantSettings]()) {
		switch written := v.has(path + "." + key); {
		case written && !slices.Contains(invariant.Settings, key):
			v.refuseKey(path+"."+key, "%s has no setting %q; %s", invariant.Name, key, takes)
		case !written && slices.Contains(invariant.Required, key):
			v.refuse(path, "%s needs %q", invariant.Name, key)
		}
	}
	v.op(path+".op", v.sc.Invariants[invariant.Name].Op)
}

// violable checks the invariants that a run is expected to violate.
func (v *validator) violable(path string, listed []string) {
	names := v.invariantNames()
	for i, name := range listed {
		if !slices.Contains(names, name) {
			v.refuse(index(path, i), "unknown invariant %s; %s", prose.Quote(name), v.suggest(name, names))
		} else if v.sc.Invariants[name].Off {
			v.refuse(index(path, i), "%s is turned off, so it cannot be violated", name)
		}
	}
}

func (v *validator) assertions() {
	seen := map[string]bool{}
	for i := range v.sc.Assert {
		a, path := &v.sc.Assert[i], index("assert", i)
		written := 0
		for key, expression := range map[string]*string{"always": &a.Always, "eventually": &a.Eventually, "finally": &a.Finally} {
			*expression = strings.TrimSpace(*expression)
			if !v.has(path + "." + key) {
				continue
			}
			written++
			if *expression == "" {
				v.refuse(path+"."+key, "%s must not be empty", key)
			}
		}
		if written != 1 {
			v.refuse(path, "an assertion needs exactly one of always, eventually and finally")
		}
		if a.Name != "" && seen[a.Name] {
			v.refuse(path+".name", "there is already an assertion named %s", prose.Quote(a.Name))
		}
		seen[a.Name] = true
		switch end := v.sc.Duration; {
		case end > 0 && a.From > end:
			v.refuse(path+".from", "from %s is after the run ends at %s", prose.Duration(a.From), prose.Duration(end))
		case a.Until == nil:
		case end > 0 && *a.Until > end:
			v.refuse(path+".until", "until %s is after the run ends at %s", prose.Duration(*a.Until), prose.Duration(end))
		case *a.Until < a.From:
			v.refuse(path+".until", "until %s is before from %s", prose.Duration(*a.Until), prose.Duration(a.From))
		}
	}
}

func (v *validator) catches() {
	if kind := v.sc.Autoscaler.Kind; len(v.sc.Catches) > 0 && kind != scenarios.KindReference && kind != "" {
		v.refuseKey("catches", "catches runs defects of the reference autoscaler, but the kind is %s", kind)
	}
	for _, name := range sortedKeys(v.sc.Catches) {
		if v.full() {
			return
		}
		path := "catches." + name
		if cause := v.defect(name); cause != "" {
			v.refuseKey(path, "%s", cause)
		}
		if len(v.sc.Catches[name]) == 0 {
			v.refuse(path, "list the invariants that this defect must violate")
		}
		v.violable(path, v.sc.Catches[name])
	}
}

func (v *validator) known() {
	for i, k := range v.sc.Known {
		path := index("known", i)
		v.violable(path+".violates", k.Violates)
		v.violable(path+".mayViolate", k.MayViolate)
		v.knownScope(path, k)
		for j, release := range k.SeenOn {
			if _, err := semver.StrictNewVersion(strings.TrimPrefix(release, "v")); err != nil {
				v.refuse(index(path+".seenOn", j), "%s is not one release; write it whole, such as 1.36.1", prose.Quote(release))
			}
		}
		if !v.has(path + ".versions") {
			continue
		}
		if _, err := semver.NewConstraint(k.Versions); err != nil {
			v.refuse(path+".versions", `%s is not a range of versions, such as ">=1.27 <1.33"`, prose.Quote(k.Versions))
		}
	}
}

func (v *validator) knownScope(path string, k scenarios.Known) {
	for i, name := range k.Group {
		if v.groups[name] == nil {
			v.refuse(index(path+".group", i), "unknown group %s; %s", prose.Quote(name), v.suggest(name, v.groupNames))
		}
	}
	if len(k.Assertion) > 0 && !(knownbugs.Bugs{k}).Mention("assert") {
		v.refuseKey(path+".assertion", "assertion needs assert under violates or mayViolate")
	}
	names := namesOf(v.sc.Assert, knownbugs.AssertionName)
	for i, name := range k.Assertion {
		if !slices.Contains(names, name) {
			const text = "no assertion has the name, or for want of a name the expression, %s; %s"
			v.refuse(index(path+".assertion", i), text, prose.Quote(name), v.suggest(name, names))
		}
	}
}

func (v *validator) invariantsOwnChecks() {
	for _, invariant := range v.cat.Invariants {
		if invariant.Check != nil {
			v.apply(func(sc *scenarios.Scenario) []catalog.Problem { return invariant.Check(sc, v.cloud.Ops) })
		}
	}
}
