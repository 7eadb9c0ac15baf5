package reports

import (
	"slices"
	"strings"

	"github.com/simrun/simrun/sim"
)

// Drill is one disaster that was derived from a cluster, and what it did there.
type Drill struct {
	Name string `json:"name"`
	// Where is the zone, group or workload that tells it from the others of its name.
	Where       string     `json:"where,omitempty"`
	Description string     `json:"description"`
	Status      sim.Status `json:"status"`
	Harm        []sim.Harm `json:"harm"`
	// Remedies holds those that were tried for its harm.
	Remedies []Remedy `json:"remedies"`
	// Unspared is who no remedy was proved to spare, if remedies were sought.
	Unspared []Sufferer `json:"unspared,omitempty"`
}

// ID is its name, with its place if it has one.
func (d Drill) ID() string {
	if d.Where == "" {
		return d.Name
	}
	return d.Name + "/" + d.Where
}

// QuietDrill names the drill that changes nothing.
const QuietDrill = "quiet"

// Remedy is a change to the owner's manifests.
type Remedy struct {
	Description string `json:"description"`
	// Proved is set if it spares someone in every drill of that name, and no drill ends worse for it. If not, Flaw says why.
	Proved bool   `json:"proved"`
	Flaw   string `json:"flaw,omitempty"`

	Spares []Sufferer `json:"spares,omitempty"`
	// Patch is YAML in the shape of a scenario.
	Patch string     `json:"patch,omitempty"`
	Adds  *AddedCost `json:"adds,omitempty"`
}

// AddedCost is what a remedy costs while nothing goes wrong: for each hour, and in nodes on average.
type AddedCost struct {
	Hourly       float64 `json:"hourly"`
	HourlyBefore float64 `json:"hourlyBefore"`
	Nodes        float64 `json:"nodes"`
}

// Remedied is all the proved remedies together.
type Remedied struct {
	Remedy
	// StillFail names the drills that do not pass even so.
	StillFail []string `json:"stillFail"`
}

// Provoked leaves out of a drill's harm what the quiet drill has too. An outage at another time is another outage.
func Provoked(harms, quiet []sim.Harm) []sim.Harm {
	const minute = 60
	return slices.DeleteFunc(slices.Clone(harms), func(h sim.Harm) bool {
		return slices.ContainsFunc(quiet, func(q sim.Harm) bool {
			apart := max(q.AtSeconds-h.AtSeconds, h.AtSeconds-q.AtSeconds)
			return suffererOf(q) == suffererOf(h) &&
				(h.Goal != "stays-up" || apart < minute && !muchLonger(q.Seconds, h.Seconds))
		})
	})
}

// foldDrills makes one run of the drills of each name, since a change may move harm from one zone to another.
// Only the quiet drill keeps its figures: the others end when the cluster has come to rest.
func foldDrills(r Report) (folded []sim.Result) {
	severity := []sim.Status{sim.Skipped, sim.Passed, sim.Known, sim.Hurt, sim.Failed, sim.Error}
	for i, d := range r.Drills {
		run := r.Runs[i]
		run.Name = d.Name
		if d.Name != QuietDrill {
			run.Figures = nil
		}
		first := slices.IndexFunc(folded, func(other sim.Result) bool { return other.Name == d.Name })
		if first < 0 {
			folded = append(folded, run)
			continue
		}
		all := &folded[first]
		all.Harm, all.Violations = slices.Concat(all.Harm, run.Harm), slices.Concat(all.Violations, run.Violations)
		all.Status = severity[max(slices.Index(severity, all.Status), slices.Index(severity, run.Status))]
		all.Reproduce = strings.Replace(run.Reproduce, " --only "+d.ID(), " --only "+d.Name, 1)
	}
	return folded
}
