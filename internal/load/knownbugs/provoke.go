package knownbugs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// Run is what a run brought upon its autoscaler.
type Run struct {
	Fired []scenarios.Step
	Args  []string
	Model map[string]string
	// Ops are those of its cloud.
	Ops []catalog.Op
}

// Provokes reports whether a run had what it takes to set off an incident: its switches, and each kind of its faults
// or, if it has none, one of its flags. A function alone proves little, as every scale-down shares some.
func (run Run) Provokes(incident *scenarios.Scenario) bool {
	for name := range incident.Model {
		if run.Model[name] == "" {
			return false
		}
	}
	var struck []string
	for _, step := range run.Fired {
		struck = append(struck, run.faultKinds(step)...)
		if step.ZoneOutage != nil {
			struck = append(struck, lostServer, "stockout")
		}
	}
	hasFault := false
	for _, step := range incident.Timeline {
		kinds := run.faultKinds(step)
		if len(kinds) > 0 && !slices.ContainsFunc(kinds, func(kind string) bool { return slices.Contains(struck, kind) }) {
			return false
		}
		hasFault = hasFault || len(kinds) > 0
	}
	flags := incident.Autoscaler.Args
	return hasFault || len(flags) == 0 ||
		anyPair(run.Args, flags, func(a, b string) bool { return flagName(a) == flagName(b) })
}

func flagName(arg string) string {
	name, _, _ := strings.Cut(arg, "=")
	return name
}

const lostServer = "lost server"

// faultKinds gives the same words to the faults that look alike to an autoscaler, and none to a change of demand.
func (run Run) faultKinds(s scenarios.Step) (kinds []string) {
	switch verb := s.Verb(); verb {
	case "apply", "curve", "deploy", "load", "scaleWorkload":
		return nil
	case "deleteServer", "reclaim", "scheduleRetirement":
		return []string{lostServer}
	case "neverJoin", "slowJoin":
		return []string{"no Node"}
	case "patch", "releaseImage":
		if s.Patch != nil && s.Patch.Node != "" {
			return []string{"node edited"}
		}
		return []string{"group edited"}
	case "apiFault":
		for _, op := range run.Ops {
			if op.Matches(s.APIFault.Op) {
				kinds = append(kinds, cmp.Or(s.APIFault.Effect, scenarios.EffectError)+" "+subjectOf(op))
			}
		}
		return kinds
	default:
		return []string{verb}
	}
}

// subjectOf is the same for all of a cloud's reads, for all its writes, and for those of one Kubernetes resource.
func subjectOf(op catalog.Op) string {
	subject := "cloud"
	if !op.Cloud {
		subject = strings.TrimSuffix(op.Name, path.Ext(op.Name))
	}
	if op.Write {
		return subject + ".write"
	}
	return subject + ".read"
}
