package apiserver

import (
	"encoding/json"
	"slices"
)

// contentChanges names the fields of a custom object's spec and status that a write changes, and its new conditions.
func contentChanges(old, proposed Object) (changes []string) {
	from, custom := old.(*Custom)
	if !custom {
		return nil
	}
	to := proposed.(*Custom)
	for _, part := range []string{"spec", statusKey} {
		if !slices.Equal(from.Content[part], to.Content[part]) {
			changes = append(changes,
				briefly(part+" fields", diff(part, fieldTexts(from.Content[part]), fieldTexts(to.Content[part])))...)
		}
	}
	if slices.Equal(from.Content[statusKey], to.Content[statusKey]) {
		return changes
	}
	was := conditionsOf(from)
	for _, condition := range conditionsOf(to) {
		if !slices.Contains(was, condition) {
			changes = append(changes, condition)
		}
	}
	return changes
}

// fieldTexts writes each field of an object in one way, however its client ordered the keys.
func fieldTexts(object json.RawMessage) map[string]string {
	var fields map[string]any
	_ = json.Unmarshal(object, &fields) // What is no object has no fields.
	texts := map[string]string{}
	for name, value := range fields {
		text, _ := json.Marshal(value) // It has just been read from JSON.
		texts[name] = string(text)
	}
	return texts
}

func conditionsOf(c *Custom) (all []string) {
	var status struct {
		Conditions []struct{ Type, Status string }
	}
	_ = json.Unmarshal(c.Content[statusKey], &status) // Conditions of another shape are told as a field.
	for _, condition := range status.Conditions {
		all = append(all, condition.Type+"="+condition.Status)
	}
	return all
}
