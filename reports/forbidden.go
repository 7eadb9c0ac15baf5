package reports

import (
	"cmp"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/sim"
)

// describeForbidden gives a line to each rule that would mend a program's roles.
func describeForbidden(all []sim.Forbidden) (lines []string) {
	lacking := map[string][]manifest.Permission{}
	for _, f := range all {
		who := cmp.Or(f.Program, "the autoscaler")
		lacking[who] = append(lacking[who], permissionOf(f))
	}
	for _, who := range slices.Sorted(maps.Keys(lacking)) {
		for _, rule := range manifest.Rules(lacking[who]) {
			lines = append(lines, "the roles of "+who+" lack "+rule)
		}
	}
	return lines
}

func permissionOf(f sim.Forbidden) manifest.Permission {
	return manifest.Permission{APIGroup: f.APIGroup, Resource: f.Resource, Verb: f.Verb}
}

// newlyForbidden returns what some seed is refused now, and none was before.
func newlyForbidden(pairs []pair) (found []sim.Forbidden) {
	var known []sim.Forbidden
	for _, p := range pairs {
		known = append(known, p.before.Forbidden...)
	}
	for _, p := range pairs {
		for _, f := range p.after.Forbidden {
			// A program has no name on a side where it runs alone.
			same := func(old sim.Forbidden) bool {
				return permissionOf(old) == permissionOf(f) && (old.Program == f.Program || old.Program == "" || f.Program == "")
			}
			if !slices.ContainsFunc(known, same) {
				known, found = append(known, f), append(found, f)
			}
		}
	}
	return found
}
