// Package knownbugs says which of a scenario's known entries apply to a run, and what they cover.
package knownbugs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/scenarios"
)

// Bugs are the known entries that are about one autoscaler.
type Bugs []scenarios.Known

// Of picks out the entries that are about this kind and version.
func Of(entries []scenarios.Known, kind, version string) (Bugs, error) {
	var bugs Bugs
	for _, known := range entries {
		if known.Autoscaler != kind {
			continue
		}
		if applies, err := coversVersion(known, version); err != nil {
			return nil, err
		} else if applies {
			bugs = append(bugs, known)
		}
	}
	return bugs, nil
}

// Violation is what an entry is matched against. All but Invariant may be empty.
type Violation struct {
	Invariant, Group, Assertion string
	// Kind is that of the program at fault, where several ran.
	Kind string
	// Callers are the names of functions, and Logged the errors that were logged meanwhile.
	Callers, Logged []string
}

// Cover reports whether a violation is put down to one of the bugs.
func (bugs Bugs) Cover(v Violation) bool {
	return slices.ContainsFunc(
		bugs,
		func(known scenarios.Known) bool { return lists(known, v.Invariant) && Within(known, v) },
	)
}

// Mention reports whether any of the bugs lists the invariant.
func (bugs Bugs) Mention(invariant string) bool {
	return slices.ContainsFunc(bugs, func(known scenarios.Known) bool { return lists(known, invariant) })
}

func lists(known scenarios.Known, invariant string) bool {
	return slices.Contains(known.Violates, invariant) || slices.Contains(known.MayViolate, invariant)
}

// Within reports whether a violation is in the entry's groups and of its assertions, where it names any.
// One that is about no group, such as a crash, is in every group. Likewise, one without callers is from
// every function, since nothing says otherwise. A failed assertion has no logged errors to go by.
func Within(known scenarios.Known, v Violation) bool {
	among := func(names []string, name string) bool {
		return len(names) == 0 || name == "" || slices.Contains(names, name)
	}
	identified := len(known.Function) == 0 || len(v.Callers) == 0 || calledFrom(known, v)
	if len(v.Callers) == 0 && v.Assertion == "" {
		identified = len(known.Logged) == 0 || logs(known, v)
	}
	return among([]string{known.Autoscaler}, v.Kind) && among(known.Group, v.Group) &&
		among(known.Assertion, v.Assertion) &&
		identified
}

// Resembles reports whether an entry, from whatever scenario, positively describes a violation.
func Resembles(known scenarios.Known, v Violation) bool {
	return lists(known, v.Invariant) && (calledFrom(known, v) || logs(known, v))
}

func calledFrom(known scenarios.Known, v Violation) bool {
	return anyPair(v.Callers, known.Function, source.Matches)
}

func logs(known scenarios.Known, v Violation) bool {
	return anyPair(v.Logged, known.Logged, strings.Contains)
}

func anyPair(seen, named []string, match func(seen, named string) bool) bool {
	return slices.ContainsFunc(seen, func(one string) bool {
		return slices.ContainsFunc(named, func(other string) bool { return match(one, other) })
	})
}

func coversVersion(known scenarios.Known, version string) (bool, error) {
	if known.Versions == "" {
		return true, nil
	}
	versions, err := semver.NewConstraint(known.Versions)
	if err != nil {
		return false, fmt.Errorf("the versions of the known entry on line %d: %w", known.Line, err)
	}
	v, err := semver.NewVersion(version)
	if err != nil {
		return false, fmt.Errorf(
			"the known entry on line %d is for versions %s, but this autoscaler's version was not found; give it with --autoscaler-version",
			known.Line,
			known.Versions,
		)
	}
	// A vendor's suffix, as in 1.30.2-gke.1, is no pre-release.
	return versions.Check(semver.New(v.Major(), v.Minor(), v.Patch(), "", "")), nil
}

// Certain reports whether an entry insists on its bug in this version. A vendor's build is not the release
// that it is named after, since it may carry the fix.
func Certain(known scenarios.Known, version string) bool {
	return len(known.SeenOn) == 0 || slices.ContainsFunc(known.SeenOn, func(seen string) bool {
		return strings.TrimPrefix(seen, "v") == strings.TrimPrefix(version, "v")
	})
}

// AssertionName returns what an entry calls an assertion.
func AssertionName(a scenarios.Assertion) string {
	return cmp.Or(a.Name, a.Always, a.Eventually, a.Finally)
}
