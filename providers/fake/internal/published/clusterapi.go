package published

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// clusterAPIModule serves both v1beta1 and v1beta2. It is not in go.mod, which is spared its dependencies.
const clusterAPIModule = "sigs.k8s.io/cluster-api@v1.11.3"

type typeMeta struct{ APIVersion, Kind string }

type definition struct {
	Spec struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct {
			Name   string
			Schema struct{ OpenAPIV3Schema map[string]any }
		}
	}
}

var clusterAPISchemas = sync.OnceValues(func() (map[typeMeta]*jsonschema.Schema, error) {
	schemas, compiler := map[typeMeta]*jsonschema.Schema{}, jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	for _, resource := range []string{"machinedeployments", "machinepools", "machines", "machinesets"} {
		var d definition
		if err := load(clusterAPIModule, "config/crd/bases/cluster.x-k8s.io_"+resource+".yaml", &d); err != nil {
			return nil, err
		}
		for _, version := range d.Spec.Versions {
			name := "urn:" + resource + ":" + version.Name
			forbidPruned(version.Schema.OpenAPIV3Schema)
			err := compiler.AddResource(name, version.Schema.OpenAPIV3Schema)
			if err == nil {
				schemas[typeMeta{d.Spec.Group + "/" + version.Name, d.Spec.Names.Kind}], err = compiler.Compile(name)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return schemas, nil
})

// forbidPruned has a schema refuse the unknown fields that an API server would drop.
func forbidPruned(node any) {
	schema, _ := node.(map[string]any)
	if properties, has := schema["properties"].(map[string]any); has {
		schema["additionalProperties"] = schema["x-kubernetes-preserve-unknown-fields"] == true
		for _, property := range properties {
			forbidPruned(property)
		}
	} else if schema != nil {
		forbidPruned(schema["items"])
		forbidPruned(schema["additionalProperties"])
	}
}

// ClusterAPI checks an object of the group cluster.x-k8s.io against its CRD's schema.
func ClusterAPI(object []byte) error {
	schemas, err := clusterAPISchemas()
	if err != nil {
		return err
	}
	var kind typeMeta
	if err := json.Unmarshal(object, &kind); err != nil {
		return err
	}
	if schemas[kind] == nil {
		return fmt.Errorf("%s has no %s", kind.APIVersion, kind.Kind)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(object))
	if err != nil {
		return err
	}
	return schemas[kind].Validate(value)
}
