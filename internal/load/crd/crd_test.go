package crd_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/crd"
)

const widgets = `
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: [{rule: self.min <= self.max, message: min is above max}]
              properties:
                min: {type: integer, default: 1}
                max: {type: integer, default: 5, x-kubernetes-validations: [{rule: self >= oldSelf, message: it only grows}]}
                zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}`

func TestAdmit(t *testing.T) {
	d, err := crd.Parse([]byte(widgets))
	require.NoError(t, err)
	spec := func(text string) crd.Content { return crd.Content{"spec": json.RawMessage(text)} }

	old, dropped, problems := d.Admit("w", spec(`{"min": null, "colour": "red"}`), nil)
	assert.Equal(t, spec(`{"max":5,"min":1}`), old)
	assert.Equal(t, []string{"spec.colour"}, dropped)
	assert.Empty(t, problems)

	for _, c := range []struct {
		spec        string
		old         crd.Content
		field, text string
	}{
		{`{"min": "one"}`, nil, "spec.min", "must be of type integer"},
		{`{"min": 6}`, nil, "spec", "min is above max"},
		{`{"zones": ["a", "a"]}`, nil, "spec.zones[1]", "Duplicate value"},
		{`{"max": 4}`, old, "spec.max", "it only grows"},
	} {
		_, _, problems := d.Admit("w", spec(c.spec), c.old)
		require.Len(t, problems, 1, c.spec)
		assert.Equal(t, c.field, problems[0].Field)
		assert.ErrorContains(t, problems[0], c.text)
	}
}
