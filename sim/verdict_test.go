package sim

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/fixture"
)

func TestVerdicts(t *testing.T) {
	sc := fixture.Scenario(t, cluster+`
catches: {flaw: [no-leak, no-thrash]}
known:
  - {autoscaler: cluster-autoscaler, versions: ">=1.27 <1.33", violates: [no-leak], mayViolate: [assert], why: a bug}`)
	const ca = "cluster-autoscaler"
	for name, c := range map[string]struct {
		kind, version string
		opts          Options
		violated      []string
		status        Status
		reason        string
	}{
		"clean":              {"reference", "", Options{}, nil, Passed, ""},
		"another's bug":      {"reference", "", Options{}, []string{"no-leak"}, Failed, "violates no-leak"},
		"known":              {ca, "1.30.2", Options{}, []string{"no-leak", "assert"}, Known, "a bug"},
		"more than is known": {ca, "1.30.2", Options{}, []string{"no-leak", "no-crash"}, Failed, "no-crash, which no known entry covers"},
		"the bug has gone":   {ca, "1.30.2", Options{}, []string{"assert"}, Failed, "remove the entry"},
		"a fixed version":    {ca, "1.33.0", Options{}, nil, Passed, ""},
		"no version":         {ca, "", Options{}, nil, Error, "--autoscaler-version"},
		"strict":             {ca, "1.30.2", Options{Strict: true}, []string{"no-leak"}, Failed, "violates no-leak"},
		"caught":             {"reference", "", Options{Catch: "flaw"}, []string{"no-thrash", "assert", "no-leak"}, Caught, "flaw"},
		"half caught":        {"reference", "", Options{Catch: "flaw"}, []string{"no-leak"}, Failed, "must violate no-thrash"},
	} {
		r := &Result{Autoscaler: Identity{Kind: c.kind, Version: c.version}}
		for _, invariant := range c.violated {
			r.Violations = append(r.Violations, Violation{Invariant: invariant})
		}
		status, reason := verdict(sc, r, c.opts)
		require.Equal(t, c.status, status, name)
		require.Contains(t, reason, c.reason, name)
	}
}
