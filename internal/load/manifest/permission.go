package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Permission is one thing that a role can allow. The zero value is none.
type Permission struct{ APIGroup, Resource, Verb string }

// String writes it as a rule of a role.
func (p Permission) String() string {
	return fmt.Sprintf("{apiGroups: [%s], resources: [%s], verbs: [%s]}", cmp.Or(p.APIGroup, `""`), p.Resource, p.Verb)
}

// Rules writes some permissions as few rules that allow those and no more, in order.
func Rules(all []Permission) (rules []string) {
	verbs, resources := map[Permission][]string{}, map[Permission][]string{}
	list := func(words []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), ", ")
	}
	for _, p := range all {
		of := Permission{APIGroup: p.APIGroup, Resource: p.Resource}
		verbs[of] = append(verbs[of], p.Verb)
	}
	for p := range verbs {
		alike := Permission{APIGroup: p.APIGroup, Verb: list(verbs[p])}
		resources[alike] = append(resources[alike], p.Resource)
	}
	for p, names := range resources {
		rules = append(rules, Permission{p.APIGroup, list(names), p.Verb}.String())
	}
	slices.Sort(rules)
	return rules
}
