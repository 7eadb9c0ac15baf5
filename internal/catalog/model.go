package catalog

import (
	"time"

	"github.com/simrun/simrun/scenarios"
)

// LatestVersion is the newest version of the scenario format. A version chooses only defaults.
const LatestVersion = 2

// Switch is a choice about behaviour of a real service that differs between installations, or that
// could not be verified.
type Switch struct {
	// Name is SERVICE.name, such as aws.repeatTerminateDecrements.
	Name    string
	Default string
	// Version1 is the default under version 1 of the format, if that is another.
	Version1 string
	// Values lists the choices. With none, the switch is a duration or, if its default is true or
	// false, a boolean.
	Values []string
	Doc    string
}

// Defaults gives the default, and that of version 1 if it differs.
func (s Switch) Defaults() string {
	if s.Version1 == "" {
		return s.Default
	}
	return s.Default + " (" + s.Version1 + " in version 1)"
}

// Model reads the switches that a scenario sets. The loader has checked each value, and spelled
// booleans true or false and durations as time.ParseDuration reads them.
type Model struct {
	written map[string]string
	version int
}

// ModelOf returns a scenario's model.
func ModelOf(sc *scenarios.Scenario) Model { return Model{sc.Model, sc.Version} }

// Choice returns the switch's value.
func (m Model) Choice(s Switch) string {
	if value, ok := m.written[s.Name]; ok {
		return value
	}
	if m.version <= 1 && s.Version1 != "" {
		return s.Version1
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
