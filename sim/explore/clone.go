package explore

import (
	"encoding/json"

	"github.com/simrun/simrun/scenarios"
)

// clone returns a copy that shares nothing with sc.
func clone(sc *scenarios.Scenario) *scenarios.Scenario {
	copied := &scenarios.Scenario{}
	data, err := json.Marshal(sc)
	if err == nil {
		err = json.Unmarshal(data, copied)
	}
	if err != nil {
		panic("explore: the scenario is not one that scenarios.Load would return: " + err.Error())
	}
	return copied
}

// reload writes the scenario and reads it back, so that only what a file can say is ever run.
func reload(sc *scenarios.Scenario) (loaded *scenarios.Scenario, text string, err error) {
	data, err := scenarios.Marshal(sc)
	if err != nil {
		return nil, "", err
	}
	cat := catalogue()
	cat.Kinds = []string{sc.Autoscaler.Kind}
	for _, name := range sc.Autoscaler.Defects {
		cat.Defects = append(cat.Defects, scenarios.Defect{Name: name})
	}
	all, _, err := scenarios.Load("shrunk", data, cat)
	if err != nil {
		return nil, "", err
	}
	all[0].File = sc.File
	return all[0], string(data), nil
}
