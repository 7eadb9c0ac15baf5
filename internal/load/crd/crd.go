// Package crd reads a CustomResourceDefinition, and does to an object what its schema says.
package crd

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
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
	schema *spec.Schema
}

type manifest struct {
	Spec struct {
		Group string `json:"group"`
		Scope string `json:"scope"`
		Names struct {
			Kind   string `json:"kind"`
			Plural string `json:"plural"`
		} `json:"names"`
		Versions []version `json:"versions"`
	} `json:"spec"`
}

type version struct {
	Name    string `json:"name"`
	Storage bool   `json:"storage"`
	Schema  struct {
		OpenAPI *spec.Schema `json:"openAPIV3Schema"`
	} `json:"schema"`
	Subresources struct {
		Status *struct{} `json:"status"`
	} `json:"subresources"`
}

// Parse reads a manifest, in YAML or JSON.
func Parse(data []byte) (*Definition, error) {
	var m manifest
	if err := yaml.Unmarshal(data, &m); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(m.Spec.Versions, func(v version) bool { return v.Storage })
	if i < 0 || m.Spec.Group == "" || m.Spec.Names.Kind == "" || m.Spec.Names.Plural == "" {
		return nil, errors.New("a CustomResourceDefinition needs a group, a kind, a plural and a version that is stored")
	}
	v := m.Spec.Versions[i]
	return &Definition{
		Group: m.Spec.Group, Version: v.Name, Plural: m.Spec.Names.Plural, Kind: m.Spec.Names.Kind,
		Namespaced: m.Spec.Scope == "Namespaced", HasStatus: v.Subresources.Status != nil, schema: v.Schema.OpenAPI,
	}, nil
}

// Content is an object's fields, such as spec and status, apart from its kind and metadata.
type Content map[string]json.RawMessage

// Admit drops the fields that the schema lacks, fills in its defaults and checks the outcome, which is in
// one spelling so that equal content has equal bytes. It evaluates no x-kubernetes-validations.
func (d *Definition) Admit(content Content) (admitted Content, dropped []string, problems field.ErrorList) {
	fields := decode(content)
	if d.schema != nil {
		conform(fields, d.schema, nil, &dropped)
		slices.Sort(dropped)
		problems = fieldErrors(validate.NewSchemaValidator(d.schema, nil, "", strfmt.Default).Validate(fields).Errors)
	}
	admitted = Content{}
	for key, value := range fields {
		admitted[key], _ = json.Marshal(value) // It came from JSON.
	}
	return admitted, dropped, problems
}

func fieldErrors(errs []error) (problems field.ErrorList) {
	for _, err := range errs {
		path := field.NewPath("<nil>")
		if invalid := (*openapierrors.Validation)(nil); errors.As(err, &invalid) {
			path = field.NewPath(strings.TrimPrefix(invalid.Name, "."))
			if invalid.Code() == openapierrors.RequiredFailCode {
				problems = append(problems, field.Required(path, ""))
				continue
			}
		}
		problems = append(problems, field.Invalid(path, field.OmitValueType{}, fmt.Sprint(err)))
	}
	slices.SortFunc(problems, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return problems
}
