package reference_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/sim"
)

const ownResource = `
cloud: aws
duration: 5m
groups: [{name: workers, size: 1, min: 1}]
autoscaler: {kind: command}
objects:
  - apiVersion: example.com/v1
    kind: Rotation
    metadata: {name: weekly}
    spec: {group: workers}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: rotations.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Rotation, plural: rotations, singular: rotation}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: {type: object, properties: {group: {type: string}, surge: {type: integer, default: 2}}}
timeline:
  - {at: 0s, apiFault: {op: kube.rotations.get, count: 1}}
`

func TestACommandIsServedItsOwnResources(t *testing.T) {
	var errs []error
	var rotation []byte
	result := sim.Run(t.Context(), t, fixture.Scenario(t, ownResource), rogueAutoscaler(func(r rogue) {
		for range 2 {
			body, err := r.kube.Discovery().RESTClient().Get().AbsPath("/apis/example.com/v1/rotations/weekly").DoRaw(r.ctx)
			r.check(err)
			rotation = body
		}
	}, &errs), sim.Options{})
	requirePassed(t, result)
	require.Len(t, errs, 1)
	assert.True(t, apierrors.IsInternalError(errs[0]), "the fault hits the first read")
	assert.Contains(t, string(rotation), `"surge":2`)
}

func TestAnOwnResourceIsHeldToItsSchema(t *testing.T) {
	for want, edit := range map[string][2]string{
		"has no field spec.grup":     {"spec: {group: workers}", "spec: {grup: workers}"},
		"spec.surge":                 {"spec: {group: workers}", "spec: {surge: many}"},
		"write example.com/v1":       {"example.com/v1\n", "example.com/v2\n"},
		"has a resource called pods": {"plural: rotations", "plural: pods"},
	} {
		_, _, err := scenariofile.Load(
			"test.yaml",
			[]byte(strings.Replace(ownResource, edit[0], edit[1], 1)),
			registry.Catalog(),
		)
		assert.ErrorContains(t, err, want)
	}
}
