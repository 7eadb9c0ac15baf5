package crd

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

type schema struct {
	*structural.Structural
	openAPI validation.SchemaValidator
	// rules compiles the CEL rules when they are first needed. It returns nil if there are none.
	rules func() *cel.Validator
}

func newSchema(written *v1.JSONSchemaProps) (s *schema, err error) {
	var props apiextensions.JSONSchemaProps
	if err := v1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(written, &props, nil); err != nil {
		return nil, err
	}
	s = &schema{rules: sync.OnceValue(func() *cel.Validator {
		return cel.NewValidator(s.Structural, true, celconfig.PerCallLimit)
	})}
	s.Structural, err = structural.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	s.openAPI, _, err = validation.NewSchemaValidator(&props)
	return s, err
}

// Content is an object's fields, such as spec and status, apart from its kind and metadata.
type Content map[string]json.RawMessage

// Admit drops the fields that the schema lacks, fills in its defaults and checks the outcome, which is in
// one spelling so that equal content has equal bytes. Old is nil for a new object.
func (d *Definition) Admit(name string, content, old Content) (admitted Content, dropped []string, _ field.ErrorList) {
	var problems field.ErrorList
	o := d.object(name, content)
	if s := d.schema; s != nil {
		dropped = pruning.PruneWithOptions(
			o.Object, s.Structural, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		defaulting.PruneNonNullableNullsWithoutDefaults(o.Object, s.Structural)
		defaulting.Default(o.Object, s.Structural)
		problems = append(validation.ValidateCustomResource(nil, o.Object, s.openAPI),
			listtype.ValidateListSetsAndMaps(nil, s.Structural, o.Object)...)
		// The rules take the types for granted.
		if len(problems) == 0 && old == nil {
			problems = s.checkRules(o, nil)
		} else if len(problems) == 0 {
			problems = s.checkRules(o, d.object(name, old))
		}
		slices.SortFunc(problems, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	}
	admitted = Content{}
	for key, value := range o.Object {
		if key != "apiVersion" && key != "kind" && key != "metadata" {
			admitted[key], _ = json.Marshal(value) // It came from JSON.
		}
	}
	return admitted, dropped, problems
}

// object returns what a schema sees of an object, in which whole numbers are integers.
func (d *Definition) object(name string, content Content) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	data, _ := json.Marshal(content) // It came from JSON.
	_ = kjson.Unmarshal(data, &o.Object)
	o.SetAPIVersion(d.Group + "/" + d.Version)
	o.SetKind(d.Kind)
	o.SetName(name)
	return o
}

func (s *schema) checkRules(o, old *unstructured.Unstructured) (problems field.ErrorList) {
	rules, ctx := s.rules(), context.Background()
	if old == nil {
		problems, _ = rules.Validate(ctx, nil, s.Structural, o.Object, nil, celconfig.RuntimeCELCostBudget)
		return problems
	}
	// Most writes change only a status, which has no rules.
	changed := func(key string) bool { return !reflect.DeepEqual(o.Object[key], old.Object[key]) }
	ruled := len(s.XValidations) > 0
	for key := range s.Properties {
		if rules != nil && rules.Properties[key].Schema != nil {
			ruled = ruled || changed(key)
		}
	}
	if ruled {
		problems, _ = rules.Validate(ctx, nil, s.Structural, o.Object, old.Object, celconfig.RuntimeCELCostBudget)
	}
	return problems
}
