package sim

import (
	"bytes"
	"io/fs"
	"slices"
	"sync"

	"github.com/simrun/simrun/internal/load/knownbugs"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// incidents are the built-in scenarios whose known entries name a function or a logged error.
var incidents = sync.OnceValue(func() (all []*scenarios.Scenario) {
	files, _ := fs.Glob(scenarios.Corpus(), "*/*.yaml") // The files are embedded, and a test loads each.
	for _, file := range files {
		data, _ := fs.ReadFile(scenarios.Corpus(), file)
		if bytes.Contains(data, []byte(" function: ")) || bytes.Contains(data, []byte(" logged: ")) {
			loaded, _, _ := scenariofile.Load(file, data, registry.Catalog())
			all = append(all, loaded...)
		}
	}
	return all
})

// nameIncidents says which built-in incidents on its cloud each violation resembles.
func (r *Result) nameIncidents(ran *scenarios.Scenario) {
	cloud, err := registry.Catalog().FindCloud(ran.Cloud)
	if err != nil {
		return
	}
	run := knownbugs.Run{Model: ran.Model, Ops: cloud.Ops}
	for i, step := range ran.Timeline {
		if i < len(r.Steps) && r.Steps[i].Fired > 0 {
			run.Fired = append(run.Fired, step)
		}
	}
	for i := range r.Violations {
		v := &r.Violations[i]
		culprit := r.programOf(*v)
		if culprit.Kind == scenarios.KindReference || len(v.Callers)+len(v.Logged) == 0 {
			continue
		}
		run.Args = culprit.Args
		for _, sc := range incidents() {
			// An entry for some versions says nothing of an autoscaler whose version is not known.
			bugs, _ := knownbugs.Of(sc.Known, culprit.Kind, culprit.Version)
			at := slices.IndexFunc(bugs, func(known scenarios.Known) bool { return knownbugs.Resembles(known, v.subject()) })
			if at >= 0 && sc.Cloud == ran.Cloud && sc.Name != r.Name && run.Provokes(sc) {
				v.Resembles = append(v.Resembles, Incident{Scenario: sc.Name, Source: sc.Source, Avoid: bugs[at].Avoid})
			}
		}
	}
}
