package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/load/knownbugs"
	"github.com/simrun/simrun/scenarios"
)

// Decide gives a result the verdict that its violations earn under the scenario's known entries and
// catches. Run does so already. This is for a result that was put together some other way.
func (r *Result) Decide(sc *scenarios.Scenario, opts Options) {
	r.Status, r.Reason = verdict(sc, r, opts)
}

// Unknown returns the violations that none of the entries covers.
func (r Result) Unknown(entries []scenarios.Known) ([]Violation, error) {
	bugs, err := r.knownBugs(entries)
	return slices.DeleteFunc(slices.Clone(r.Violations), func(v Violation) bool { return bugs.Cover(r.subject(v)) }), err
}

func verdict(sc *scenarios.Scenario, r *Result, opts Options) (Status, string) {
	violated := r.Violated()
	if opts.Catch != "" {
		if missing := except(sc.Catches[opts.Catch], violated); len(missing) > 0 {
			return Failed, fmt.Sprintf("the defect %s must violate %s, and did not", opts.Catch, list(missing))
		}
		return Caught, fmt.Sprintf("the defect %s violates %s", opts.Catch, list(violated))
	}

	var bugs knownbugs.Bugs
	if !opts.Strict {
		var err error
		bugs, err = r.knownBugs(sc.Known)
		if err != nil {
			return Error, err.Error()
		}
	}
	var whys, gone []string
	for _, known := range bugs {
		missing := except(known.Violates, r.violatedWithin(known))
		if len(missing) > 0 && knownbugs.Certain(known, r.versionOf(known.Autoscaler)) {
			const text = "the known bug on line %d no longer violates %s: if it is fixed, remove the entry or limit its versions"
			return Failed, fmt.Sprintf(text, known.Line, list(missing))
		}
		if slices.ContainsFunc(r.Violations, func(v Violation) bool { return knownbugs.Bugs{known}.Cover(r.subject(v)) }) {
			whys = append(whys, known.Why)
		} else {
			gone = append(gone, fmt.Sprintf("a bug of %s did not show: %s", list(known.SeenOn), known.Why))
		}
	}
	switch unexpected := r.uncovered(bugs); {
	case len(unexpected) > 0 && len(bugs) > 0:
		return Failed, "violates " + list(unexpected) + ", which no known entry covers"
	case len(unexpected) > 0:
		return Failed, "violates " + list(unexpected)
	case len(whys) > 0:
		return Known, strings.Join(whys, "; ")
	case len(r.Harm) > 0:
		return Hurt, strings.Join(append([]string{"misses " + list(r.Missed())}, gone...), "; ")
	}
	return Passed, strings.Join(gone, "; ")
}

// knownBugs picks out the entries that are about the programs which ran.
func (r *Result) knownBugs(entries []scenarios.Known) (all knownbugs.Bugs, err error) {
	var kinds []string
	for _, id := range r.programs() {
		if slices.Contains(kinds, id.Kind) {
			continue
		}
		bugs, err := knownbugs.Of(entries, id.Kind, id.Version)
		if err != nil {
			return nil, err
		}
		kinds, all = append(kinds, id.Kind), append(all, bugs...)
	}
	return all, nil
}

func (r *Result) versionOf(kind string) string {
	all := r.programs()
	return all[slices.IndexFunc(all, func(id *Identity) bool { return id.Kind == kind })].Version
}

// subject also keeps one program's bug from covering another's violation.
func (r *Result) subject(v Violation) knownbugs.Violation {
	subject := v.subject()
	if v.Program != "" {
		subject.Kind = r.programOf(v).Kind
	}
	return subject
}

func (v Violation) subject() knownbugs.Violation {
	subject := knownbugs.Violation{Invariant: v.Invariant, Group: v.Group, Assertion: v.Assertion}
	for _, caller := range v.Callers {
		subject.Callers = append(subject.Callers, caller.Function)
	}
	for _, logged := range v.Logged {
		subject.Logged = append(subject.Logged, logged.Text)
	}
	return subject
}

// violatedWithin names the invariants that were violated in the groups and assertions that an entry is about.
func (r *Result) violatedWithin(known scenarios.Known) (names []string) {
	for _, v := range r.Violations {
		if knownbugs.Within(known, r.subject(v)) {
			names = append(names, v.Invariant)
		}
	}
	return names
}

// uncovered names the violations that no bug covers. It says where, if a bug covers the invariant elsewhere.
func (r *Result) uncovered(bugs knownbugs.Bugs) (names []string) {
	for _, v := range r.Violations {
		name, fromAnywhere := v.Invariant, r.subject(v)
		fromAnywhere.Callers = nil
		switch {
		case bugs.Cover(r.subject(v)):
			continue
		case len(v.Callers) > 0 && bugs.Cover(fromAnywhere):
			name += " from " + v.Callers[0].Function
		case bugs.Mention(name) && v.Assertion != "":
			name += " (" + v.Assertion + ")"
		case bugs.Mention(name) && v.Group != "":
			name += " in " + v.Group
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func except(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func list(names []string) string { return strings.Join(names, ", ") }
