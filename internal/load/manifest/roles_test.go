package manifest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The differential test has the rest. Aggregation is a controller's work, and none runs there.
func TestAnAggregatedRoleHasTheRulesOfItsPartsInPlaceOfItsOwn(t *testing.T) {
	listing := func(resource string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: []string{"list"}}
	}
	var roles Roles
	add := func(resource, partOf string, aggregates bool) {
		r := &rbacv1.ClusterRole{Rules: []rbacv1.PolicyRule{listing(resource)}}
		r.Name, r.Labels = resource, map[string]string{"part-of": partOf}
		if aggregates {
			selector := metav1.LabelSelector{MatchLabels: map[string]string{"part-of": resource}}
			r.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{selector}}
		}
		roles.Add("", r)
	}
	add("whole", "middle", true)
	add("middle", "whole", true)
	add("part", "middle", false)
	add("other", "nothing", false)
	roles.Add("", &rbacv1.ClusterRoleBinding{
		RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: "whole"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:authenticated"}},
	})
	for resource, want := range map[string]bool{"whole": false, "middle": false, "part": true, "other": false} {
		assert.Equal(t, want, roles.Allow("any/one", "", listing(resource)), resource)
	}
}

func TestRulesAllowNoMoreThanWasAskedFor(t *testing.T) {
	assert.Equal(t, []string{
		`{apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}`,
		`{apiGroups: [""], resources: [services], verbs: [list]}`,
		`{apiGroups: [apps], resources: [daemonsets], verbs: [list]}`,
	}, Rules([]Permission{
		{"", "pods", "watch"}, {"", "pods", "list"}, {"apps", "daemonsets", "list"}, {"", "nodes", "list"},
		{"", "nodes", "watch"}, {"", "services", "list"}, {"", "services", "list"},
	}))
}
