package manifest

import (
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/scenarios"
)

// Defined is a custom resource that the scenario itself defines, with its first objects.
type Defined struct {
	*crd.Definition
	Path    string
	Objects []Custom
}

// Custom is an object of a custom resource.
type Custom struct {
	metav1.ObjectMeta
	Content crd.Content
}

// addDefinitions comes before the other objects, so that the order of a pasted file does not matter.
func (c *Cluster) addDefinitions() {
	for i, o := range c.scenario.Objects {
		if o.Kind != crd.Kind {
			continue
		}
		path := fmt.Sprintf("objects[%d]", i)
		if d, err := crd.Parse(o.Body); err != nil {
			c.refuse(path, "%v", err)
		} else {
			c.Defined = append(c.Defined, Defined{Definition: d, Path: path})
		}
	}
}

// addCustom reports whether the object is a definition, or of a kind that the scenario defines.
func (c *Cluster) addCustom(path string, o scenarios.Object) bool {
	group, version, _ := strings.Cut(o.APIVersion, "/")
	for i := range c.Defined {
		d := &c.Defined[i]
		if d.Group != group || d.Kind != o.Kind {
			continue
		}
		if version != d.Version {
			c.refuse(path+".apiVersion", "only the stored version of %s is served; write %s/%s", d.Kind, d.Group, d.Version)
		}
		content := crd.Content{}
		if len(o.Body) > 0 && json.Unmarshal(o.Body, &content) != nil {
			c.refuse(path, "the body of this %s is not a JSON object", d.Kind)
		}
		_, dropped, problems := d.Admit(o.Metadata.Name, content, nil)
		for _, field := range dropped {
			c.refuse(path+"."+field, "the definition of %s has no field %s", d.Kind, field)
		}
		for _, problem := range problems {
			c.refuse(path+"."+problem.Field, "%v", problem)
		}
		m := o.Metadata
		if d.Namespaced {
			c.addNamespace(m.Namespace, nil)
		}
		meta := metav1.ObjectMeta{Name: m.Name, Namespace: m.Namespace, Labels: m.Labels, Annotations: m.Annotations}
		d.Objects = append(d.Objects, Custom{meta, content})
		return true
	}
	return o.Kind == crd.Kind
}
