package binary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// part is one of a scenario's programs, and the binary that plays it.
type part struct {
	scenarios.Autoscaler
	// binary is nil for the absence of an autoscaler. It is started as kind.
	binary *Binary
	kind   string
	scales bool
}

func (p part) name() string { return cmp.Or(p.Name, p.kind) }

// cast returns the parts in the order of Scenario.Programs.
func cast(sc *scenarios.Scenario, binaries []*Binary) ([]part, error) {
	parts := []part{{Autoscaler: sc.Autoscaler, kind: scenarios.KindNone}}
	spare := slices.DeleteFunc(slices.Clone(binaries), func(b *Binary) bool { return b.name != "" })
	for _, a := range sc.Alongside {
		name := catalog.NameOf(a)
		b := cmp.Or(named(binaries, name), ofKind(binaries, a.Kind))
		if b == nil {
			return nil, &autoscaler.Skip{Reason: fmt.Sprintf("its program %s needs --binary %[1]s=FILE, or --image", name)}
		} else if b.kind != a.Kind && a.Kind != scenarios.KindCommand {
			return nil, fmt.Errorf("the program %s is of the kind %s, but its binary is of the kind %s", name, a.Kind, b.kind)
		}
		parts = append(parts, part{a, b, a.Kind, catalog.Scales(a.Kind)})
		spare = slices.DeleteFunc(spare, func(other *Binary) bool { return other == b })
	}
	if sc.Autoscaler.Kind == scenarios.KindNone {
		return parts, nil
	}
	b := cmp.Or(
		named(binaries, catalog.TheAutoscaler), named(binaries, catalog.NameOf(sc.Autoscaler)),
		ofKind(binaries, sc.Autoscaler.Kind),
	)
	// The descheduler stands in for an autoscaler only when it is all that there is.
	spare = slices.DeleteFunc(
		spare,
		func(b *Binary) bool { return b.kind == scenarios.KindDescheduler && len(binaries) > 1 },
	)
	switch {
	case b == nil && len(spare) == 0:
		return nil, &autoscaler.Skip{Reason: "its autoscaler needs a --binary or an --image of its own"}
	case b == nil && len(spare) > 1:
		var kinds []string
		for _, b := range spare {
			kinds = append(kinds, b.kind)
		}
		return nil, fmt.Errorf("its autoscaler could be %s; give it that kind, or choose with --binary %s=FILE",
			strings.Join(kinds, " or "), catalog.TheAutoscaler)
	case b == nil:
		b = spare[0]
	}
	parts[0] = part{sc.Autoscaler, b, b.kind, true}
	if b.kind == scenarios.KindDescheduler {
		parts[0].kind = scenarios.KindCommand
	}
	return parts, nil
}

func named(binaries []*Binary, name string) *Binary {
	return first(binaries, func(b *Binary) bool { return b.name == name })
}

func ofKind(binaries []*Binary, kind string) *Binary {
	return first(binaries, func(b *Binary) bool { return b.name == "" && b.kind == kind })
}

func first(binaries []*Binary, wanted func(*Binary) bool) *Binary {
	if i := slices.IndexFunc(binaries, wanted); i >= 0 {
		return binaries[i]
	}
	return nil
}
