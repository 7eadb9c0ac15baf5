// Package crd reads a CustomResourceDefinition, and does to an object what its schema says, with the API
// server's own code.
package crd

import (
	"errors"
	"slices"

	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// Kind is that of a definition's own manifest.
const Kind = "CustomResourceDefinition"

// Definition is a custom resource, in the version that is stored.
type Definition struct {
	Group, Version, Plural, Kind string
	Namespaced                   bool
	// HasStatus is set if the status is written apart from the rest.
	HasStatus bool
	// schema is nil to keep every field, and check none.
	schema *schema
}

// Parse reads a manifest, in YAML or JSON.
func Parse(data []byte) (d *Definition, err error) {
	var m v1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &m); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(m.Spec.Versions, func(v v1.CustomResourceDefinitionVersion) bool { return v.Storage })
	if i < 0 || m.Spec.Group == "" || m.Spec.Names.Kind == "" || m.Spec.Names.Plural == "" {
		return nil, errors.New("a CustomResourceDefinition needs a group, a kind, a plural and a version that is stored")
	}
	v := m.Spec.Versions[i]
	d = &Definition{
		Group: m.Spec.Group, Version: v.Name, Plural: m.Spec.Names.Plural, Kind: m.Spec.Names.Kind,
		Namespaced: m.Spec.Scope == v1.NamespaceScoped, HasStatus: v.Subresources != nil && v.Subresources.Status != nil,
	}
	if v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
		d.schema, err = newSchema(v.Schema.OpenAPIV3Schema)
	}
	return d, err
}
