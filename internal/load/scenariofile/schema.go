package scenariofile

import (
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// schema is the part of JSON Schema, draft 7, that the format needs.
type schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Type    []string `json:"type,omitempty"`
	Enum    []string `json:"enum,omitempty"`
	Pattern string   `json:"pattern,omitempty"`
	Minimum *int     `json:"minimum,omitempty"`
	Maximum *int     `json:"maximum,omitempty"`

	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
	// Others is the *schema of the keys that Properties lacks, or false to refuse them.
	Others any `json:"additionalProperties,omitempty"`

	AnyOf []*schema `json:"anyOf,omitempty"`
	OneOf []*schema `json:"oneOf,omitempty"`
}

// WriteSchema writes a JSON Schema of one scenario, for editors. It comes from the tags that the
// loader reads. It wants the usual spelling of each value, and checks less than Load.
func WriteSchema(w io.Writer, cat catalog.Catalog) error {
	root := schemaOf(reflect.TypeFor[scenarios.Scenario](), field{})
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "simrun scenario"
	keys := root.Properties
	keys["cloud"] = &schema{Enum: namesOf(cat.Clouds, func(c catalog.Cloud) string { return c.Name })}
	keys["invariants"], keys["model"] = invariantsSchema(cat.Invariants), modelSchema(cat.Clouds)
	keys["goals"] = goalsSchema(cat.Goals)

	if cat.Defects != nil {
		violated := listOf(&schema{Enum: namesOf(cat.Invariants, func(i catalog.Invariant) string { return i.Name })})
		keys["catches"] = closedObject()
		for _, d := range cat.Defects {
			keys["catches"].Properties[d.Name] = described(*violated, d.Summary)
		}
		keys["autoscaler"].Properties["defects"] = listOf(
			&schema{Enum: namesOf(cat.Defects, func(d scenarios.Defect) string { return d.Name })},
		)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(root)
}

func ofType(types ...string) *schema { return &schema{Type: types} }

func closedObject() *schema {
	return &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Others: false}
}

func described(s schema, description string) *schema {
	s.Description = description
	return &s
}

// listOf takes a word for a list of one, as the loader does.
func listOf(item *schema) *schema {
	all := &schema{Type: []string{"array"}, Items: item}
	if item.Properties != nil {
		return all
	}
	return &schema{AnyOf: []*schema{all, item}}
}

func withKey(keys ...string) (choices []*schema) {
	for _, key := range keys {
		choices = append(choices, &schema{Required: []string{key}})
	}
	return choices
}

func schemaOf(t reflect.Type, f field) *schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	least := new(0)
	if f.positive {
		least = new(1)
	}
	const number = `(\d+\.?\d*|\.\d+)`
	switch reflect.Zero(t).Interface().(type) {
	case string:
		if len(f.choices) > 0 {
			return &schema{Enum: f.choices}
		}
		// Text is read as written, also where it looks like something else.
		return ofType("string", "number", "boolean")
	case bool:
		return &schema{AnyOf: []*schema{ofType("boolean"), {Enum: []string{"true", "false", "on", "off", "yes", "no"}}}}
	case int, int64:
		return &schema{Type: []string{"integer"}, Minimum: least}
	case float64:
		return &schema{Type: []string{"number"}, Minimum: new(0)}
	case time.Duration:
		// The only number without a unit is 0.
		return &schema{
			Description: "A duration, such as 90s, 1h30m or 2d.", Type: []string{"string", "integer"},
			Pattern: `^(0|(` + number + ` *(ns|us|µs|ms|s|m|h|d) *)+)$`, Minimum: least, Maximum: new(0),
		}
	case scenarios.MilliCPU:
		return &schema{
			Description: "Cores, such as 2, 0.5 or 500m.",
			Type:        []string{"string", "number"},
			Pattern:     quantity.String(),
			Minimum:     new(0),
		}
	case scenarios.Bytes:
		return &schema{
			Description: "Memory, such as 512Mi or 16Gi.",
			Type:        []string{"string", "integer"},
			Pattern:     quantity.String(),
			Minimum:     new(0),
		}
	case scenarios.Fraction:
		return &schema{
			Description: "A percentage, such as 10%.",
			Type:        []string{"string", "integer"},
			Pattern:     `^` + number + ` *%$`,
			Minimum:     new(0),
			Maximum:     new(0),
		}
	case scenarios.Amount:
		return &schema{
			Description: "A count, or a percentage such as 30%.",
			Type:        []string{"string", "integer"},
			Pattern:     `^\d+ *%$`,
			Minimum:     least,
		}
	case scenarios.Skew:
		return &schema{
			Description: "true, or by how many pods one zone may lead another.",
			Type:        []string{"boolean", "integer"},
			Minimum:     new(1),
		}
	case scenarios.Priority:
		return ofType("integer")
	case []scenarios.Object:
		path := described(*ofType("string"), "The path of a file of manifests.")
		object := &schema{Description: "A Kubernetes manifest.", Type: []string{"object"}, Required: []string{"kind"}}
		return &schema{AnyOf: []*schema{path, {Type: []string{"array"}, Items: &schema{AnyOf: []*schema{object, path}}}}}
	case scenarios.Series:
		points := &schema{Description: "Times and values.", Type: []string{"object"}, Others: ofType("string", "number")}
		return &schema{AnyOf: []*schema{points, described(*ofType("string"), "The path of a CSV file.")}}
	case json.RawMessage:
		return described(*ofType("object"), "A JSON merge patch.")
	case scenarios.EscalatorConfig:
		return &schema{
			AnyOf: []*schema{objectSchema(t), described(*ofType("string"), "The path of Escalator's node_groups file.")},
		}
	}
	switch t.Kind() {
	case reflect.Slice:
		return listOf(schemaOf(t.Elem(), field{}))
	case reflect.Map:
		if f.key == "resources" {
			return &schema{Type: []string{"object"}, Others: schemaOf(reflect.TypeFor[scenarios.MilliCPU](), field{})}
		}
		return &schema{Type: []string{"object"}, Others: schemaOf(t.Elem(), field{})}
	}
	return objectSchema(t)
}

func objectSchema(t reflect.Type) *schema {
	s := closedObject()
	for _, f := range fieldsOf(t) {
		declared := t.FieldByIndex(f.index)
		key := schemaOf(declared.Type, f)
		if text, ok := declared.Tag.Lookup("default"); ok {
			key.Description = strings.TrimSpace(key.Description + " The default is " + text + ".")
		}
		s.Properties[f.key] = key
		if f.required {
			s.Required = append(s.Required, f.key)
		}
	}
	switch t {
	case reflect.TypeFor[scenarios.Group]():
		s.Properties["zone"] = s.Properties["zones"]
	case reflect.TypeFor[scenarios.Assertion]():
		s.OneOf = withKey("always", "eventually", "finally")
	case reflect.TypeFor[scenarios.Call]():
		s.OneOf = withKey("deleteNodes", "increaseSize", "decreaseTargetSize")
	case reflect.TypeFor[scenarios.Step]():
		s.AnyOf = withKey("at", "before", "after")
		for _, v := range verbs {
			s.Properties[v.name].Description = v.doc
			s.OneOf = append(s.OneOf, withKey(v.name)...)
		}
	}
	return s
}

func invariantsSchema(invariants []catalog.Invariant) *schema {
	all, every := closedObject(), objectSchema(reflect.TypeFor[scenarios.InvariantSettings]())
	for _, invariant := range invariants {
		if invariant.Fixed {
			continue
		}
		settings := closedObject()
		settings.Required = invariant.Required
		for _, key := range invariant.Settings {
			settings.Properties[key] = every.Properties[key]
		}
		all.Properties[invariant.Name] = &schema{
			Description: invariant.Promise,
			AnyOf:       []*schema{settings, schemaOf(reflect.TypeFor[bool](), field{})},
		}
	}
	return all
}

// modelSchema takes each switch both as SERVICE.name and nested under its service.
func modelSchema(clouds []catalog.Cloud) *schema {
	model := closedObject()
	for _, cloud := range clouds {
		for _, s := range cloud.Switches {
			t := reflect.TypeFor[time.Duration]()
			if len(s.Values) > 0 {
				t = reflect.TypeFor[string]()
			} else if slices.Contains([]string{"true", "false"}, s.Default) {
				t = reflect.TypeFor[bool]()
			}
			value := described(*schemaOf(t, field{choices: s.Values}), s.Doc+" The default is "+s.Default+".")
			service, name, _ := strings.Cut(s.Name, ".")
			if model.Properties[service] == nil {
				model.Properties[service] = closedObject()
			}
			model.Properties[s.Name], model.Properties[service].Properties[name] = value, value
		}
	}
	return model
}
