package reports

import (
	"fmt"
	"strings"

	"github.com/simrun/simrun/sim"
)

// addressesOf names each run for a link. An address does not depend on a run's place, so it also leads to
// that run in tomorrow's report.
func addressesOf(runs []sim.Result) []string {
	addresses, count := make([]string, len(runs)), map[string]int{}
	for i, r := range runs {
		addresses[i] = strings.Join(append([]string{r.Name}, r.Autoscaler.Defects...), ".")
		count[addresses[i]]++
	}
	given := map[string]bool{}
	for i, r := range runs {
		if count[addresses[i]] > 1 {
			addresses[i] += fmt.Sprintf(".seed%d", r.Seed)
		}
		for n, plain := 2, addresses[i]; given[addresses[i]]; n++ {
			addresses[i] = fmt.Sprintf("%s.%d", plain, n)
		}
		given[addresses[i]] = true
	}
	return addresses
}

// pageViolation is one violation as the template sees it.
type pageViolation struct {
	sim.Violation
	// Address is its invariant and its number among that invariant's violations.
	Address string
	// First is set on the first of its invariant, whose callers are unfolded.
	First bool
}

func addressed(violations []sim.Violation) (all []pageViolation) {
	count := map[string]int{}
	for _, v := range violations {
		count[v.Invariant]++
		all = append(all, pageViolation{v, fmt.Sprintf("%s.%d", v.Invariant, count[v.Invariant]), count[v.Invariant] == 1})
	}
	return all
}
