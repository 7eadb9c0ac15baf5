package manifest

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/auth/rbac/validation"
)

const rolesVersion = rbacv1.GroupName + "/v1"

// IsOfRoles reports whether a kind is a role or a binding.
func IsOfRoles(kind string) bool { return Kinds[kind].APIVersion == rolesVersion }

// ProgramPath is where one of Scenario.Programs stands in the scenario.
func ProgramPath(i int) string {
	if i == 0 {
		return "autoscaler"
	}
	return index("alongside", i-1)
}

// Roles says what each service account may do. What holds for the whole cluster has no namespace.
type Roles struct {
	roles    []*role
	bindings []*binding
	// grants remembers the answers of grantsOf.
	grants map[[2]string][]rbacv1.PolicyRule
}

type role struct {
	object      metav1.Object
	rules       []rbacv1.PolicyRule
	aggregation *rbacv1.AggregationRule
}

type binding struct {
	object   metav1.Object
	subjects []rbacv1.Subject
	to       rbacv1.RoleRef
	path     string
}

// admin is the one role of Kubernetes' own that need not be pasted. The others differ from release to release.
var admin = &role{
	object: &metav1.ObjectMeta{Name: "cluster-admin"},
	rules:  []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}},
}

// Add takes a role or a binding, which stands at path.
func (all *Roles) Add(path string, o metav1.Object) {
	switch o := o.(type) {
	case *rbacv1.ClusterRole:
		all.roles = append(all.roles, &role{o, o.Rules, o.AggregationRule})
	case *rbacv1.Role:
		all.roles = append(all.roles, &role{o, o.Rules, nil})
	case *rbacv1.ClusterRoleBinding:
		all.bindings = append(all.bindings, &binding{o, o.Subjects, o.RoleRef, path})
	case *rbacv1.RoleBinding:
		all.bindings = append(all.bindings, &binding{o, o.Subjects, o.RoleRef, path})
	}
}

func (all *Roles) apply(step Roles) (changed bool) {
	for _, r := range step.roles {
		old := replace(&all.roles, r, func(r *role) [2]string { return nameOf(r.object) })
		changed = changed || old == nil || !reflect.DeepEqual(old.object, r.object)
	}
	for _, b := range step.bindings {
		old := replace(&all.bindings, b, func(b *binding) [2]string { return nameOf(b.object) })
		changed = changed || old == nil || !reflect.DeepEqual(old.object, b.object)
	}
	all.grants = nil
	return changed
}

// UserOf returns the name by which the API server knows a service account, which is NAMESPACE/NAME.
func UserOf(account string) string {
	return "system:serviceaccount:" + strings.Replace(account, "/", ":", 1)
}

// Allow reports whether an account may do all that a rule says, in a namespace or else in the whole cluster.
func (all *Roles) Allow(account, namespace string, wanted rbacv1.PolicyRule) bool {
	key := [2]string{account, namespace}
	if _, known := all.grants[key]; !known {
		if all.grants == nil {
			all.grants = map[[2]string][]rbacv1.PolicyRule{}
		}
		all.grants[key] = all.grantsOf(account, namespace)
	}
	covered, _ := validation.Covers(all.grants[key], []rbacv1.PolicyRule{wanted})
	return covered
}

func (all *Roles) grantsOf(account, namespace string) (rules []rbacv1.PolicyRule) {
	for _, b := range all.bindings {
		if within := b.object.GetNamespace(); (within == "" || within == namespace) && b.binds(account) {
			for _, r := range all.parts(all.roleOf(b)) {
				if r.aggregation == nil {
					rules = append(rules, r.rules...)
				}
			}
		}
	}
	return rules
}

func (b *binding) binds(account string) bool {
	namespace, _, _ := strings.Cut(account, "/")
	groups := []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace}
	return b.names(account) || slices.ContainsFunc(b.subjects, func(s rbacv1.Subject) bool {
		return s.Kind == rbacv1.GroupKind && slices.Contains(groups, s.Name)
	})
}

// names reports whether the binding has the account itself among its subjects.
func (b *binding) names(account string) bool {
	return slices.ContainsFunc(b.subjects, func(s rbacv1.Subject) bool {
		return s.Kind == rbacv1.UserKind && s.Name == UserOf(account) ||
			s.Kind == rbacv1.ServiceAccountKind && cmp.Or(s.Namespace, b.object.GetNamespace())+"/"+s.Name == account
	})
}

// roleOf returns nil if there is no such role.
func (all *Roles) roleOf(b *binding) *role {
	name := [2]string{"", b.to.Name}
	if b.to.Kind != "ClusterRole" {
		// A ClusterRoleBinding can have no Role.
		name[0] = cmp.Or(b.object.GetNamespace(), "(none)")
	}
	for _, r := range append(slices.Clip(all.roles), admin) {
		if nameOf(r.object) == name {
			return r
		}
	}
	return nil
}

// parts returns a role, which may be nil, and the ClusterRoles that it aggregates at any depth.
func (all *Roles) parts(whole *role) (parts []*role) {
	if whole != nil {
		parts = []*role{whole}
	}
	for i := 0; i < len(parts); i++ {
		if parts[i].aggregation == nil {
			continue
		}
		for _, written := range parts[i].aggregation.ClusterRoleSelectors {
			selector, err := metav1.LabelSelectorAsSelector(&written)
			for _, r := range all.roles {
				if err == nil && r.object.GetNamespace() == "" && selector.Matches(labels.Set(r.object.GetLabels())) &&
					!slices.Contains(parts, r) {
					parts = append(parts, r)
				}
			}
		}
	}
	return parts
}

// Of returns the bindings that cover an account and the roles that they lead to. It is nil unless some binding
// names the account, and missing names a role that such a binding lacks.
func (all *Roles) Of(account string) (objects []metav1.Object, missing string) {
	if !slices.ContainsFunc(all.bindings, func(b *binding) bool { return b.names(account) }) {
		return nil, ""
	}
	for _, b := range all.bindings {
		r := all.roleOf(b)
		if r == nil && b.names(account) {
			missing = b.to.Name
		}
		if r == nil || !b.binds(account) {
			continue
		}
		for _, part := range all.parts(r) {
			if part != admin && !slices.Contains(objects, part.object) {
				objects = append(objects, part.object)
			}
		}
		objects = append(objects, b.object)
	}
	return objects, missing
}

// checkRoles refuses what would forbid a program's requests for a gap in the file, and not in the real cluster.
func (c *Cluster) checkRoles() {
	for i, a := range c.scenario.Programs() {
		bound := a.ServiceAccount == ""
		for _, b := range c.Roles.bindings {
			if a.ServiceAccount == "" || !b.binds(a.ServiceAccount) {
				continue
			}
			bound = true
			if c.Roles.roleOf(b) == nil && b.names(a.ServiceAccount) {
				const text = "objects has no %s %s; add it, as kubectl get %s %[2]s -o yaml prints it"
				c.refuse(b.path+".roleRef", text, b.to.Kind, b.to.Name, strings.ToLower(b.to.Kind))
			}
		}
		if !bound {
			const text = "no binding in objects has %s among its subjects, so it could do nothing; add its roles and bindings"
			c.refuse(ProgramPath(i)+".serviceAccount", text, a.ServiceAccount)
		}
	}
}
