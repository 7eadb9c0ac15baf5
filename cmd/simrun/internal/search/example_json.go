package search

import (
	"encoding/json"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/registry"
)

// savedExample holds the scenario as its file, which is the form that later releases can read.
type savedExample struct {
	*plainExample
	Scenario string `json:"scenario"`
}

type plainExample Example

// MarshalJSON implements json.Marshaler.
func (e *Example) MarshalJSON() ([]byte, error) {
	text, err := scenariofile.Marshal(e.Scenario)
	if err != nil {
		return nil, err
	}
	return json.Marshal(savedExample{(*plainExample)(e), string(text)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Example) UnmarshalJSON(data []byte) error {
	saved := savedExample{plainExample: (*plainExample)(e)}
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	loaded, _, err := scenariofile.Load(e.Result.File, []byte(saved.Scenario), registry.Catalog())
	if err == nil {
		e.Scenario = loaded[0]
	}
	return err
}
