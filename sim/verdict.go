package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

// verdict weighs a finished run's violations against what the scenario expects.
func verdict(sc *scenarios.Scenario, r *Result, opts Options) (Status, string) {
	var violated []string
	for _, v := range r.Violations {
		if !slices.Contains(violated, v.Invariant) {
			violated = append(violated, v.Invariant)
		}
	}
	if opts.Catch != "" {
		if missing := except(sc.Catches[opts.Catch], violated); len(missing) > 0 {
			return Failed, fmt.Sprintf("the defect %s must violate %s, and did not", opts.Catch, list(missing))
		}
		return Caught, fmt.Sprintf("the defect %s violates %s", opts.Catch, list(violated))
	}

	var expected, allowed, whys []string
	for _, known := range sc.Known {
		if opts.Strict || known.Autoscaler != r.Autoscaler.Kind {
			continue
		}
		applies, err := known.CoversVersion(r.Autoscaler.Version)
		if err != nil {
			return Error, err.Error()
		}
		if !applies {
			continue
		}
		if missing := except(known.Violates, violated); len(missing) > 0 {
			return Failed, fmt.Sprintf("the known bug on line %d no longer violates %s: if it is fixed, remove the entry or limit its versions", known.Line, list(missing))
		}
		expected, allowed, whys = append(expected, known.Violates...), append(allowed, known.MayViolate...), append(whys, known.Why)
	}
	switch unexpected := except(violated, slices.Concat(expected, allowed)); {
	case len(unexpected) > 0 && len(expected) > 0:
		return Failed, "violates " + list(unexpected) + ", which no known entry covers"
	case len(unexpected) > 0:
		return Failed, "violates " + list(unexpected)
	case len(expected) > 0:
		return Known, strings.Join(whys, "; ")
	}
	return Passed, ""
}

func except(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func list(names []string) string { return strings.Join(names, ", ") }
