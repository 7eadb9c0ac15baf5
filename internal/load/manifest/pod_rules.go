package manifest

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Term is a pod's affinity for other pods, or its anti-affinity.
type Term struct {
	*corev1.PodAffinityTerm
	Anti bool
	// Weight is 0 if the term is required.
	Weight int
	field  string
}

// Terms returns all of the workload's terms between pods.
func (w *Workload) Terms() (terms []Term) {
	add := func(field string, anti bool, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			at := index(field+".requiredDuringSchedulingIgnoredDuringExecution", i)
			terms = append(terms, Term{&required[i], anti, 0, at})
		}
		for i := range preferred {
			at := index(field+".preferredDuringSchedulingIgnoredDuringExecution", i) + ".podAffinityTerm"
			terms = append(terms, Term{&preferred[i].PodAffinityTerm, anti, max(int(preferred[i].Weight), 1), at})
		}
	}
	affinity := cmp.Or(w.Template.Spec.Affinity, &corev1.Affinity{})
	if a := affinity.PodAffinity; a != nil {
		add("podAffinity", false, a.RequiredDuringSchedulingIgnoredDuringExecution,
			a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		add("podAntiAffinity", true, a.RequiredDuringSchedulingIgnoredDuringExecution,
			a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return terms
}

func (c *Cluster) admitPodRules(w *Workload) {
	for _, term := range w.Terms() {
		path := w.SpecPath + ".affinity." + term.field
		c.admitTopologyKey(path, &term.TopologyKey)
		c.checkSelector(path+".labelSelector", term.LabelSelector)
		c.checkSelector(path+".namespaceSelector", term.NamespaceSelector)
		w.narrow(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
		w.narrow(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
		term.MatchLabelKeys, term.MismatchLabelKeys = nil, nil
	}
	for i := range w.Template.Spec.TopologySpreadConstraints {
		rule, path := &w.Template.Spec.TopologySpreadConstraints[i], index(w.SpecPath+".topologySpreadConstraints", i)
		c.admitTopologyKey(path, &rule.TopologyKey)
		c.checkSelector(path+".labelSelector", rule.LabelSelector)
		c.oneOf(path+".whenUnsatisfiable", string(rule.WhenUnsatisfiable), "DoNotSchedule", "ScheduleAnyway")
		if policy := rule.NodeAffinityPolicy; policy != nil {
			c.oneOf(path+".nodeAffinityPolicy", string(*policy), "Honor", "Ignore")
		}
		if policy := rule.NodeTaintsPolicy; policy != nil {
			c.oneOf(path+".nodeTaintsPolicy", string(*policy), "Honor", "Ignore")
		}
		if rule.MaxSkew < 1 {
			c.refuse(path+".maxSkew", "maxSkew must be at least 1")
		}
		w.narrow(rule.LabelSelector, rule.MatchLabelKeys, metav1.LabelSelectorOpIn)
		rule.MatchLabelKeys = nil
	}
}

func (c *Cluster) admitTopologyKey(path string, key *string) {
	if *key == "" {
		c.refuse(path, "this needs a topologyKey, such as %s", corev1.LabelHostname)
	}
	*key = c.nodeKey(*key)
}

// narrow adds to a selector what the pod's own labels say under some keys.
func (w *Workload) narrow(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
	for _, key := range keys {
		if value, has := w.Template.Labels[key]; has && selector != nil {
			requirement := metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}}
			selector.MatchExpressions = append(selector.MatchExpressions, requirement)
		}
	}
}

func (c *Cluster) checkSelector(path string, selector *metav1.LabelSelector) {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		c.refuse(path, "this is not a valid selector: %v", err)
	}
}

func index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }
