package manifest

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Selectors finds the owners of label selectors that match a pod, without trying each of them.
// Its zero value is empty.
type Selectors[T any] struct {
	entries []selecting[T]
	// filed lists the entries under one label that each requires. Those that require none are under no key.
	filed map[namespacedLabel][]int
}

type selecting[T any] struct {
	selector labels.Selector
	owner    T
}

type namespacedLabel struct{ namespace, key, value string }

// Add enters a selector. One that is nil or malformed matches nothing.
func (s *Selectors[T]) Add(namespace string, selector *metav1.LabelSelector, owner T) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return
	}
	if s.filed == nil {
		s.filed = map[namespacedLabel][]int{}
	}
	// Charts put some labels on everything, so the rarest one is taken.
	under, fewest := []namespacedLabel{{namespace: namespace}}, len(s.entries)+1
	required, _ := parsed.Requirements()
	for _, r := range required {
		if r.Operator() != selection.Equals && r.Operator() != selection.In {
			continue
		}
		var choices []namespacedLabel
		crowd := 0
		for _, value := range r.Values().List() {
			choices = append(choices, namespacedLabel{namespace, r.Key(), value})
			crowd = max(crowd, len(s.filed[choices[len(choices)-1]]))
		}
		if crowd < fewest {
			under, fewest = choices, crowd
		}
	}
	for _, label := range under {
		s.filed[label] = append(s.filed[label], len(s.entries))
	}
	s.entries = append(s.entries, selecting[T]{parsed, owner})
}

// Matching returns the owners of the selectors that match, in the order in which they were added.
func (s *Selectors[T]) Matching(namespace string, set labels.Set) (owners []T) {
	candidates := slices.Clone(s.filed[namespacedLabel{namespace: namespace}])
	for key, value := range set {
		candidates = append(candidates, s.filed[namespacedLabel{namespace, key, value}]...)
	}
	slices.Sort(candidates)
	for _, i := range slices.Compact(candidates) {
		if s.entries[i].selector.Matches(set) {
			owners = append(owners, s.entries[i].owner)
		}
	}
	return owners
}
