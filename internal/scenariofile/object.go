package scenariofile

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/simrun/simrun/internal/prose"
)

// serverFields are what an API server adds to the metadata of an object that someone then pastes.
var serverFields = []string{
	"creationTimestamp",
	"generation",
	"managedFields",
	"ownerReferences",
	"resourceVersion",
	"selfLink",
	"uid",
}

// gatherObjects replaces each path of the list with the objects in that file.
func (l *loader) gatherObjects(n *node) {
	items := n.items
	if n.kind == scalar {
		items = []*node{new(*n)}
	} else if n.kind != list {
		return
	}
	n.kind, n.items = list, nil
	for _, item := range items {
		documents := []*node{item}
		if item.kind == scalar {
			documents = l.documents(item, "objects")
		}
		for _, document := range documents {
			if listed := document.get("items"); listed != nil && listed.kind == list {
				n.items = append(n.items, listed.items...)
			} else {
				n.items = append(n.items, document)
			}
		}
	}
}

// admitObject says of another kind only that, and not that each of its keys is unknown.
func (l *loader) admitObject(n *node) bool {
	if kind := n.get("kind"); kind != nil && kind.kind == scalar && prose.Nearest(kind.text, []string{"ConfigMap"}) == "" {
		l.reject(
			kind,
			"objects takes ConfigMaps, not %s; nodes go under groups, pods and budgets under workloads, and simrun init --from converts them",
			prose.Quote(kind.text),
		)
		n.rejected = true
		return false
	}
	if meta := n.get("metadata"); meta != nil {
		meta.entries = slices.DeleteFunc(meta.entries, func(e entry) bool { return slices.Contains(serverFields, e.key) })
	}
	return true
}

func (v *validator) objects() {
	seen := map[[2]string]bool{}
	for i, o := range v.sc.Objects {
		at, meta := index("objects", i)+".metadata", o.Metadata
		switch key := [2]string{meta.Namespace, meta.Name}; {
		case meta.Name == "":
		case len(content.IsDNS1123Subdomain(meta.Name)) > 0:
			v.refuse(at+".name", "the name %s must be lower-case letters, digits, hyphens and dots", prose.Quote(meta.Name))
		case len(content.IsDNS1123Label(meta.Namespace)) > 0:
			v.refuse(
				at+".namespace",
				"the namespace %s must be lower-case letters, digits and hyphens",
				prose.Quote(meta.Namespace),
			)
		case seen[key]:
			v.refuse(at+".name", "there is already a ConfigMap %s/%s", meta.Namespace, meta.Name)
		default:
			seen[key] = true
		}
		v.labels(at+".labels", meta.Labels)
	}
}
