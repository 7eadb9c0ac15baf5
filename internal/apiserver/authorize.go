package apiserver

import (
	"errors"
	"fmt"
	"path"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/load/manifest"
)

// forbid returns what a service account lacks for the request, and the server's refusal.
// Discovery is open to all, and does not come here.
func (q *request) forbid(account string) (lacks *manifest.Permission, refusal gateway.Response) {
	t := q.table
	resource, namespace, name := path.Join(t.Name, q.subresource), q.namespace, q.name
	if q.verb == list || q.verb == watch {
		if selector, err := fields.ParseSelector(q.query.Get("fieldSelector")); err == nil {
			name, _ = selector.RequiresExactMatch("metadata.name")
		}
	}
	if q.verb == Create && q.subresource == "" {
		name = "" // It is in the body, which the server has not read yet.
	}
	if t.Name == "namespaces" && t.Group == "" {
		namespace = q.name
	}
	verbs := []string{q.verb}
	if q.verb == Update && t.upsert && t.get(q.namespace, q.name) == nil {
		verbs = append(verbs, Create)
	}
	for _, verb := range verbs {
		wanted := rbacv1.PolicyRule{APIGroups: []string{t.Group}, Resources: []string{resource}, Verbs: []string{verb}}
		if name != "" {
			wanted.ResourceNames = []string{name}
		}
		if t.api.world.Manifests.Roles.Allow(account, namespace, wanted) {
			continue
		}
		where := "at the cluster scope"
		if namespace != "" {
			where = fmt.Sprintf("in the namespace %q", namespace)
		}
		const cannot = "User %q cannot %s resource %q in API group %q %s"
		why := fmt.Sprintf(cannot, manifest.UserOf(account), verb, resource, t.Group, where)
		return &manifest.Permission{APIGroup: t.Group, Resource: resource, Verb: verb},
			q.format.refuse(apierrors.NewForbidden(t.groupResource(), name, errors.New(why)))
	}
	return nil, gateway.Response{}
}
