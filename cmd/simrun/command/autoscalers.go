package command

import (
	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/providers/binary"
	"github.com/simrun/simrun/providers/escalator"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

var kinds = []string{
	scenarios.KindReference,
	scenarios.KindEscalator,
	scenarios.KindClusterAutoscaler,
	scenarios.KindKarpenter,
	scenarios.KindCommand,
	scenarios.KindNone,
}

// inProcess holds the kinds that need no binary.
var inProcess = map[string]sim.Autoscaler{
	scenarios.KindEscalator: escalator.New(),
	scenarios.KindNone:      sim.None(),
	scenarios.KindReference: reference.New(),
}

// vocabulary is every word that a scenario can use here.
func vocabulary() catalog.Catalog {
	cat := registry.Catalog()
	cat.Defects = reference.Defects()
	return cat
}

// opened holds the binaries that this process has inspected. One goroutine uses it.
var opened = map[workers.Binary]*binary.Binary{}

func openBinary(b workers.Binary) (*binary.Binary, error) {
	if opened[b] == nil {
		program, err := binary.Open(b.Path, binary.Options{Name: b.Name, Version: b.Version})
		if err != nil {
			return nil, err
		}
		opened[b] = program
	}
	return opened[b], nil
}

func autoscalerFor(job workers.Job) (sim.Autoscaler, error) {
	var programs []*binary.Binary
	for _, b := range job.Binaries {
		program, err := openBinary(b)
		if err != nil {
			return nil, err
		}
		programs = append(programs, program)
	}
	if len(programs) > 0 {
		return binary.Together(programs...), nil
	}
	kind := job.Scenario.Autoscaler.Kind
	if autoscaler, ok := inProcess[kind]; ok {
		return autoscaler, nil
	}
	return nil, &autoscaler.Skip{Reason: "the autoscaler " + kind + " needs --binary or --image"}
}

func planFor(job workers.Job) (*autoscaler.Plan, error) {
	underTest, err := autoscalerFor(job)
	if err != nil {
		return nil, err
	}
	return autoscaler.PlanFor(underTest, job.Scenario)
}

func defectNames() (names []string) {
	for _, d := range reference.Defects() {
		names = append(names, d.Name)
	}
	return names
}

func invariantNames() (names []string) {
	for _, invariant := range vocabulary().Invariants {
		names = append(names, invariant.Name)
	}
	return names
}
