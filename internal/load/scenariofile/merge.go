package scenariofile

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// mergePatch returns a patch step's merge as JSON with sorted keys.
func (l *loader) mergePatch(n *node) json.RawMessage {
	if n.kind != mapping || len(n.entries) == 0 {
		l.reject(n, "merge takes a mapping with something to change, such as {spec: {unschedulable: true}}")
		return nil
	}
	data, err := json.Marshal(jsonValue(n, false, []string{"labels", "annotations", "taints"}))
	if err != nil {
		l.reject(n, "merge: %v", err)
	}
	return data
}

// jsonValue types plain scalars as JSON would, but for those under textKeys, which Kubernetes only takes as text.
func jsonValue(n *node, asText bool, textKeys []string) any {
	switch {
	case n.kind == null:
		return nil
	case n.kind == mapping:
		object := map[string]any{}
		for _, e := range n.entries {
			object[e.key] = jsonValue(e.value, asText || slices.Contains(textKeys, e.key), textKeys)
		}
		return object
	case n.kind == list:
		array := []any{}
		for _, item := range n.items {
			array = append(array, jsonValue(item, asText, textKeys))
		}
		return array
	case n.quoted || asText:
		return n.text
	case strings.EqualFold(n.text, "true"), strings.EqualFold(n.text, "false"):
		return strings.EqualFold(n.text, "true")
	case jsonNumber.MatchString(n.text):
		return json.Number(n.text)
	}
	return n.text
}
