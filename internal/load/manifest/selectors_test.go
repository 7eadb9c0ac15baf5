package manifest

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSelectorsFindWhatTryingEachWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return string(rune('a' + random.IntN(3))) }
	someLabels := func() map[string]string {
		set := map[string]string{}
		for range random.IntN(3) {
			set[word()] = word()
		}
		return set
	}
	var index Selectors[int]
	selectors, namespaces := make([]*metav1.LabelSelector, 200), make([]string, 200)
	for i := range selectors {
		if i%20 > 0 {
			selectors[i] = &metav1.LabelSelector{
				MatchLabels: someLabels(),
				MatchExpressions: [][]metav1.LabelSelectorRequirement{
					nil,
					{{Key: word(), Operator: metav1.LabelSelectorOpIn, Values: []string{word(), word()}}},
					{{Key: word(), Operator: metav1.LabelSelectorOpNotIn, Values: []string{word()}}},
					{{Key: word(), Operator: metav1.LabelSelectorOpExists}},
					{{Key: word(), Operator: "Malformed"}},
				}[random.IntN(5)],
			}
		}
		namespaces[i] = word()
		index.Add(namespaces[i], selectors[i], i)
	}
	for range 100 {
		w := &Workload{Namespace: word()}
		w.Template.Labels = someLabels()
		var want []int
		for i, selector := range selectors {
			if namespaces[i] == w.Namespace && w.SelectedBy(selector) {
				want = append(want, i)
			}
		}
		require.NotEmpty(t, want)
		require.Equal(t, want, index.Matching(w.Namespace, w.Template.Labels))
	}
}
