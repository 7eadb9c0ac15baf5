package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/scenarios"
)

func accountOf(namespace string, spec *corev1.PodSpec) string {
	return cmp.Or(namespace, metav1.NamespaceDefault) + "/" + cmp.Or(spec.ServiceAccountName, "default")
}

// addRole takes a role or a binding.
func (d *Dump) addRole(object []byte, kind string) error {
	typed := reflect.New(manifest.Kinds[kind].Type).Interface().(metav1.Object)
	if err := json.Unmarshal(object, typed); err != nil {
		return fmt.Errorf("this is not a valid %s: %w", kind, err)
	}
	typed.SetAnnotations(nil)
	if manifest.Kinds[kind].Namespaced {
		typed.SetNamespace(cmp.Or(typed.GetNamespace(), metav1.NamespaceDefault))
	}
	d.roles.Add("", typed)
	return nil
}

// keepRoles holds the autoscaler to its roles, if they were all given. With only some, it would be refused what
// it may really do.
func (im *importer) keepRoles(sc *scenarios.Scenario) {
	account := im.program.account
	if sc.Autoscaler.Kind == scenarios.KindKarpenter {
		account = im.karpenterAccount
	}
	objects, missing := im.roles.Of(account)
	if missing != "" {
		im.notes.add("the autoscaler may do anything, since roles that it is bound to were not given", missing)
		return
	}
	if len(objects) > 0 {
		im.notes.add("the autoscaler runs as one copy that elects no leader; give it replicas to try its rules for leases")
	}
	seen := map[string]bool{}
	for _, typed := range objects {
		o := manifest.ObjectOf(typed)
		if key := strings.Join([]string{o.Kind, o.Metadata.Namespace, o.Metadata.Name}, " "); !seen[key] {
			seen[key], sc.Objects, sc.Autoscaler.ServiceAccount = true, append(sc.Objects, o), account
		}
	}
}
