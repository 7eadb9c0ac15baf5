package scenariofile

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// Clone returns a copy that shares nothing with sc.
func Clone(sc *scenarios.Scenario) *scenarios.Scenario {
	copied := &scenarios.Scenario{}
	data, err := json.Marshal(sc)
	if err == nil {
		err = json.Unmarshal(data, copied)
	}
	if err != nil {
		panic("the scenario is not one that Load would return: " + err.Error())
	}
	return copied
}

// Reload checks an edited scenario, and returns it with its defaults filled in. It keeps the lines of the
// scenario, its steps and its assertions.
func Reload(sc *scenarios.Scenario, cat catalog.Catalog) (*scenarios.Scenario, error) {
	text, err := MarshalWithSecrets(sc)
	if err != nil {
		return nil, err
	}
	all, _, err := Load(sc.File, text, cat)
	var mistakes Mistakes
	if errors.As(err, &mistakes) {
		// Its place is in a text that nobody has seen.
		return nil, errors.New(mistakes[0].Message)
	}
	loaded := all[0]
	loaded.Line = sc.Line
	for i, step := range sc.Timeline {
		loaded.Timeline[i].Line = step.Line
	}
	for i, assertion := range sc.Assert {
		loaded.Assert[i].Line = assertion.Line
	}
	return loaded, nil
}

// Lasting is how long a step's fault goes on, or 0 if it has no set end.
func Lasting(s scenarios.Step) time.Duration {
	if length := FieldOf[time.Duration](&s, "For"); length != nil {
		return *length
	}
	if s.Curve != nil {
		if points := slices.Concat(s.Curve.Replicas, s.Curve.CPU); len(points) > 0 {
			return points[len(points)-1].At
		}
	}
	return 0
}

// FieldOf returns the field of a step's verb that has this name and type, or nil.
func FieldOf[T any](s *scenarios.Step, name string) *T {
	for _, verb := range reflect.ValueOf(s).Elem().Fields() {
		if verb.Kind() != reflect.Pointer || verb.IsNil() {
			continue
		}
		if field := verb.Elem().FieldByName(name); field.IsValid() && field.Type() == reflect.TypeFor[T]() {
			return field.Addr().Interface().(*T)
		}
	}
	return nil
}
