package catalog

import (
	"time"

	"github.com/simrun/simrun/scenarios"
)

// Switch is a choice about behaviour of a real service that differs between installations, or that
// could not be verified.
type Switch struct {
	// Name is SERVICE.name, such as aws.repeatTerminateDecrements.
	Name    string
	Default string
	// Values lists the choices. With none, the switch is a duration or, if its default is true or
	// false, a boolean.
	Values []string
	Doc    string
}

// Model reads the switches that a scenario sets. The loader has checked each value, and spelled
// booleans true or false and durations as time.ParseDuration reads them.
type Model struct{ written map[string]string }

// ModelOf returns a scenario's model.
func ModelOf(sc *scenarios.Scenario) Model { return Model{sc.Model} }

// Choice returns the switch's value.
func (m Model) Choice(s Switch) string {
	if value, ok := m.written[s.Name]; ok {
		return value
	}
	return s.Default
}

// Bool returns the value of a boolean switch.
func (m Model) Bool(s Switch) bool { return m.Choice(s) == "true" }

// Duration returns the value of a duration switch.
func (m Model) Duration(s Switch) time.Duration {
	d, err := time.ParseDuration(m.Choice(s))
	if err != nil {
		panic("switch " + s.Name + " is not a duration: " + err.Error())
	}
	return d
}
