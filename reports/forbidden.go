package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

func describeForbidden(f sim.Forbidden) string {
	return fmt.Sprintf("the roles of %s lack %s, so %s got a 403, the first at %s",
		cmp.Or(f.Program, "the autoscaler"), f.Rule, prose.Plural(f.Times, "request"), prose.Seconds(f.AtSeconds))
}

// newlyForbidden returns the rules that some seed lacks now, and none lacked before.
func newlyForbidden(pairs []pair) (found []sim.Forbidden) {
	var known []sim.Forbidden
	for _, p := range pairs {
		known = append(known, p.before.Forbidden...)
	}
	for _, p := range pairs {
		for _, f := range p.after.Forbidden {
			// A program has no name on a side where it runs alone.
			same := func(old sim.Forbidden) bool {
				return old.Rule == f.Rule && (old.Program == f.Program || old.Program == "" || f.Program == "")
			}
			if !slices.ContainsFunc(known, same) {
				known, found = append(known, f), append(found, f)
			}
		}
	}
	return found
}
