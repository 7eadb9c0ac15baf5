package scenariofile

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/scenarios"
)

// Patch writes what an edit changed, in the shape of a scenario and without secrets. Each group, workload and
// object in it is a JSON merge patch of the one with that name, or else a new one. The edit must have kept
// their order, and removed none.
func Patch(before, after *scenarios.Scenario) ([]byte, error) {
	old, now := encode(reflect.ValueOf(kept.Share(before).Scenario)), encode(reflect.ValueOf(kept.Share(after).Scenario))
	patch := &yaml.Node{Kind: yaml.MappingNode}
	for i := 0; i < len(now.Content); i += 2 {
		key := now.Content[i].Value
		was, is := valueOf(old, key), now.Content[i+1]
		changed := difference(was, is)
		if changed != nil && was != nil && slices.Contains(namedLists, key) {
			changed = changedItems(was.Content, is.Content)
		}
		if changed != nil {
			patch.Content = append(patch.Content, plain(key), changed)
		}
	}
	return writeDocument(patch)
}

func changedItems(old, now []*yaml.Node) *yaml.Node {
	items := &yaml.Node{Kind: yaml.SequenceNode}
	for i, item := range now {
		if i >= len(old) {
			items.Content = append(items.Content, item)
		} else if changed := difference(old[i], item); changed != nil {
			changed.Content = append(identity(item), changed.Content...)
			items.Content = append(items.Content, changed)
		}
	}
	return items
}

// identity returns the keys and values that say which item it is.
func identity(item *yaml.Node) (content []*yaml.Node) {
	for _, key := range []string{"apiVersion", "kind", "metadata", "name", "namespace"} {
		value := valueOf(item, key)
		switch isObject := valueOf(item, "metadata") != nil; {
		case value == nil || key == "kind" && !isObject:
			continue
		case key == "metadata":
			value = &yaml.Node{Kind: yaml.MappingNode, Content: identity(value)}
		}
		content = append(content, plain(key), value)
	}
	return content
}

// difference returns the merge patch from one value to another, or nil if they are the same.
func difference(old, now *yaml.Node) *yaml.Node {
	if reflect.DeepEqual(old, now) {
		return nil
	} else if old == nil || old.Kind != yaml.MappingNode || now.Kind != yaml.MappingNode {
		return now
	}
	patch := &yaml.Node{Kind: yaml.MappingNode}
	for i := 0; i < len(now.Content); i += 2 {
		if changed := difference(valueOf(old, now.Content[i].Value), now.Content[i+1]); changed != nil {
			patch.Content = append(patch.Content, now.Content[i], changed)
		}
	}
	for i := 0; i < len(old.Content); i += 2 {
		if valueOf(now, old.Content[i].Value) == nil {
			patch.Content = append(patch.Content, old.Content[i], plain("null"))
		}
	}
	return patch
}
