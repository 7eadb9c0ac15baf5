package sim

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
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

func TestAKnownEntryHidesOnlyItsOwnGroupAndAssertion(t *testing.T) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 1h
groups: [{name: a, size: 1}, {name: b, size: 1}]
assert: [{name: first one, always: "true"}, {finally: groups.a.ready == 1}]
known:
  - {autoscaler: reference, violates: [no-leak, assert], mayViolate: [no-crash], group: a, assertion: first one, why: a bug}`)
	leak, first := Violation{Invariant: "no-leak", Group: "a"}, Violation{Invariant: "assert", Assertion: "first one"}
	elsewhere := Violation{Invariant: "no-leak", Group: "b"}
	second := Violation{Invariant: "assert", Assertion: "groups.a.ready == 1"}
	for reason, violations := range map[string][]Violation{
		"a bug": {leak, first, {Invariant: "no-crash"}},
		"violates no-leak in b, which no known entry covers":                 {leak, first, elsewhere},
		"violates assert (groups.a.ready == 1), which no known entry covers": {leak, first, second},
		"no longer violates no-leak":                                         {elsewhere, first},
	} {
		status, told := verdict(sc, &Result{Autoscaler: Identity{Kind: "reference"}, Violations: violations}, Options{})
		require.Contains(t, told, reason)
		require.Equal(t, reason == "a bug", status == Known, reason)
	}
}

func TestABugMayBeGoneWhereItWasNotSeen(t *testing.T) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 1h
groups: [{name: a, size: 1}]
known:
  - {autoscaler: cluster-autoscaler, versions: ">=1.30", seenOn: 1.36.1, violates: [no-leak, no-thrash], why: a bug}`)
	leak := []Violation{{Invariant: "no-leak"}}
	for _, c := range []struct {
		version    string
		violations []Violation
		want       Status
	}{
		{"1.36.1", nil, Failed},
		{"1.36.1", leak, Failed},
		{"1.37.0", nil, Passed},
		{"1.33.9", nil, Passed},
		{"1.36.1-gke.2", nil, Passed},
		{"1.37.0", leak, Known},
		{"1.37.0", []Violation{{Invariant: "no-crash"}}, Failed},
		{"1.29.0", leak, Failed},
	} {
		r := &Result{Autoscaler: Identity{Kind: "cluster-autoscaler", Version: c.version}, Violations: c.violations}
		status, reason := verdict(sc, r, Options{})
		require.Equal(t, c.want, status, "%+v", c)
		require.NotEmpty(t, reason)
	}
}
