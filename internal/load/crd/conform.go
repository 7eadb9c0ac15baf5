package crd

import (
	"encoding/json"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// decode returns a copy of a JSON object in which whole numbers are integers. Only a schema knows its types.
func decode[T any](object T) (fields map[string]any) {
	data, _ := json.Marshal(object) // It came from JSON.
	_ = kjson.Unmarshal(data, &fields)
	return fields
}

// conform prunes and defaults a value in place.
func conform(value any, schema *spec.Schema, path *field.Path, dropped *[]string) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if schema.Items != nil && schema.Items.Schema != nil {
				conform(item, schema.Items.Schema, path.Index(i), dropped)
			}
		}
	case map[string]any:
		conformObject(value, schema, path, dropped)
	}
}

func conformObject(object map[string]any, schema *spec.Schema, path *field.Path, dropped *[]string) {
	for key, property := range schema.Properties {
		if value, set := object[key]; property.Default != nil && (!set || value == nil && !property.Nullable) {
			object[key] = decode(map[string]any{key: property.Default})[key]
		}
	}
	keepsUnknown, _ := schema.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	for key, value := range object {
		switch inner := schemaOf(schema, key); {
		case inner == nil && !keepsUnknown:
			delete(object, key)
			*dropped = append(*dropped, path.Child(key).String())
		case inner == nil:
		case value == nil && !inner.Nullable:
			delete(object, key)
		default:
			conform(value, inner, path.Child(key), dropped)
		}
	}
}

func schemaOf(object *spec.Schema, key string) *spec.Schema {
	if property, known := object.Properties[key]; known {
		return &property
	}
	if object.AdditionalProperties != nil {
		return object.AdditionalProperties.Schema
	}
	return nil
}
