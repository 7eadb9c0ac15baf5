package scenariofile

import (
	"encoding/json"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/scenarios"
)

type groupKind struct{ group, kind string }

func groupKindOf(o *node) groupKind { return groupKind{apiGroup(o.word("apiVersion")), o.word("kind")} }

// findCustomKinds notes the kinds that the objects define. Only a command can act on them, so for any
// other autoscaler they are passed over.
func (l *loader) findCustomKinds(objects []*node) {
	l.customKinds = map[groupKind]bool{}
	for _, o := range objects {
		if !l.forCommand || o.word("kind") != crd.Kind {
			continue
		}
		defined := groupKind{o.word("spec", "group"), o.word("spec", "names", "kind")}
		if _, taken := manifest.Kinds[defined.kind]; taken {
			l.fail(
				o.position,
				"objects already has a kind called %s, and cannot take a second; leave this definition out",
				defined.kind,
			)
			continue
		}
		l.customKinds[groupKindOf(o)], l.customKinds[defined] = false, o.word("spec", "scope") == "Namespaced"
	}
}

func (l *loader) isCustom(o *node) bool {
	_, defined := l.customKinds[groupKindOf(o)]
	return defined
}

// decodeCustom reads a definition or one of its objects. The schema judges the body later.
func (l *loader) decodeCustom(n *node, o *scenarios.Object) {
	o.APIVersion, o.Kind = n.word("apiVersion"), n.word("kind")
	meta := n.get("metadata")
	if meta == nil {
		l.reject(n, "this %s needs metadata with a name", o.Kind)
		return
	}
	l.decode(ownMetadata(meta), reflect.ValueOf(&o.Metadata).Elem(), field{key: "metadata"})
	if namespaced := l.customKinds[groupKindOf(n)]; !namespaced {
		o.Metadata.Namespace = ""
	} else if n.word("metadata", "namespace") == "" {
		o.Metadata.Namespace = metav1.NamespaceDefault
	}
	body := *n
	body.entries = slices.DeleteFunc(slices.Clone(n.entries), func(e entry) bool {
		return e.key == "apiVersion" || e.key == "kind" || e.key == "metadata" || e.key == "status" && o.Kind == crd.Kind
	})
	if len(body.entries) > 0 {
		// It holds only maps, lists, text and numbers.
		o.Body, _ = json.Marshal(jsonValue(&body, false, nil))
	}
}

// allowCustomOps lets faults and triggers name the operations on the resources that the scenario defines.
func (v *validator) allowCustomOps(defined []manifest.Defined) {
	if v.cloud == nil || v.cat.CustomOps == nil || len(defined) == 0 {
		return
	}
	widened := *v.cloud
	for _, d := range defined {
		prefix := "kube." + d.Plural + "."
		if slices.ContainsFunc(widened.Ops, func(o catalog.Op) bool { return o.Name == prefix+"list" }) {
			v.refuse(d.Path, "the cluster already has a resource called %s; leave this definition out", d.Plural)
		}
		widened.Ops = slices.Concat(widened.Ops, v.cat.CustomOps(d.Definition))
	}
	v.cloud = &widened
}
