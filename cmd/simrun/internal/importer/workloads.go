package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
)

func (d *Dump) addController(o metav1.Object) {
	w := manifest.WorkloadOf(o)
	w.Namespace = cmp.Or(w.Namespace, metav1.NamespaceDefault)
	like := &likePods{kind: w.Kind, namespace: w.Namespace, owner: w.Owner}
	w.Template = d.essence(w.Template, like)
	d.controllers[like.String()+" "+string(w.Kind)] = w
}

// surveyPods adds the controllers that have no pod, and finds the resources that groups must keep.
func (im *importer) surveyPods() {
	im.dropScheduledPods()
	replicas := map[string]int{}
	for _, like := range im.pods {
		replicas[like.String()+" "+string(like.kind)] += like.replicas
	}
	for key, w := range im.controllers {
		if found := replicas[key]; found > 0 {
			if found != w.Replicas && w.Kind != manifest.DaemonSet {
				im.notes.add("workloads want the pods that they have, and not their replicas", w.Namespace+"/"+w.Owner)
			}
			continue
		}
		like := &likePods{kind: w.Kind, namespace: w.Namespace, owner: w.Owner, template: w.Template, replicas: w.Replicas}
		for _, claim := range w.ClaimTemplates {
			like.claims = append(like.claims, claim.Name)
		}
		im.pods[key] = like
	}
	for _, key := range sortedKeys(im.pods) {
		w := &manifest.Workload{Template: im.pods[key].template}
		for _, name := range w.ExtendedResources() {
			if !slices.Contains(im.resources, name) && len(im.resources) < catalog.MaxRequestedResources {
				im.resources = append(im.resources, name)
			}
		}
	}
}

// findWorkloads returns a controller, or a bare pod, for each set of like pods, and then their scalers.
func (im *importer) findWorkloads() (all []metav1.Object) {
	taken := map[string]bool{}
	keys := sortedKeys(im.pods)
	// A StatefulSet must keep its name, which its claims go by.
	slices.SortStableFunc(keys, func(a, b string) int {
		return cmp.Compare(len(im.pods[b].claims), len(im.pods[a].claims))
	})
	for _, key := range keys {
		like := im.pods[key]
		meta := metav1.ObjectMeta{Name: cmp.Or(like.owner, "pod"), Namespace: like.namespace}
		for n := 2; taken[meta.Namespace+"/"+meta.Name]; n++ {
			meta.Name = fmt.Sprintf("%s-v%d", like.owner, n)
		}
		taken[meta.Namespace+"/"+meta.Name] = true
		im.fitResources(like)
		im.fitPriority(like)
		im.confine(like)
		im.noteLostLabels(like)
		if starts := im.startsOf(like); starts != "" && like.kind != manifest.DaemonSet {
			meta.Annotations = map[string]string{manifest.StartOnAnnotation: starts}
		}
		im.keepOperator(like, &meta)
		if grace := like.template.Spec.TerminationGracePeriodSeconds; grace != nil && *grace > 30 {
			im.notes.add(
				"pods with a long grace period stop in 5s all the same; annotate them with "+manifest.StopTimeAnnotation,
				like.String(),
			)
		}
		o := im.objectFor(like, meta)
		im.keepStrategy(like, o)
		all = append(all, o)
	}
	return append(all, im.findScalers(all)...)
}

func (im *importer) objectFor(like *likePods, meta metav1.ObjectMeta) metav1.Object {
	replicas, template := new(int32(like.replicas)), like.template
	selector := &metav1.LabelSelector{MatchLabels: template.Labels}
	switch like.kind {
	case manifest.Bare:
		meta.Labels, meta.Annotations = template.Labels, labels.Merge(template.Annotations, meta.Annotations)
		return &corev1.Pod{ObjectMeta: meta, Spec: template.Spec}
	case manifest.DaemonSet:
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case manifest.Job:
		if im.cronJobs[like.String()] != nil {
			return im.cronJobFor(like, meta)
		}
		im.notes.add("jobs never finish, unless you annotate them with "+manifest.RunForAnnotation, like.String())
		return &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Parallelism: replicas, Template: template}}
	case manifest.StatefulSet:
		spec := appsv1.StatefulSetSpec{
			Replicas: replicas, Selector: selector, Template: template, VolumeClaimTemplates: im.claimTemplates(like),
		}
		if given := im.controllers[like.String()+" "+string(like.kind)]; given == nil && like.operator == "" {
			im.notes.add("StatefulSets that were not given start their pods one by one", like.String())
		} else if given == nil || !given.Ordered {
			spec.PodManagementPolicy = appsv1.ParallelPodManagement
		}
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: spec}
	}
	return &appsv1.Deployment{
		ObjectMeta: meta,
		Spec:       appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template},
	}
}

func (im *importer) podsByGroup(like *likePods) map[string]int {
	pods := map[string]int{}
	for node, n := range like.onNode {
		if g := im.groupOf[node]; g != nil {
			pods[g.Name] += n
		} else if node != "" {
			im.notes.add("pods whose node is not in the dump start wherever they fit", like.String())
		}
	}
	return pods
}

func (im *importer) startsOf(like *likePods) string {
	var pairs []string
	pods := im.podsByGroup(like)
	for _, name := range sortedKeys(pods) {
		pairs = append(pairs, fmt.Sprintf("%s=%d", name, pods[name]))
	}
	return strings.Join(pairs, ",")
}

func (im *importer) fitResources(like *likePods) {
	for _, c := range slices.Concat(like.template.Spec.InitContainers, like.template.Spec.Containers) {
		maps.DeleteFunc(c.Resources.Requests, func(name corev1.ResourceName, _ resource.Quantity) bool {
			lost := name != corev1.ResourceCPU && name != corev1.ResourceMemory && !slices.Contains(im.resources, string(name))
			if lost {
				im.notes.add("requests of these resources are dropped", string(name))
			}
			return lost
		})
	}
}

// fitPriority does for a controller's template what admission has done for a pod.
func (im *importer) fitPriority(like *likePods) {
	spec := &like.template.Spec
	switch class := im.priorityClasses[spec.PriorityClassName]; {
	case class != nil:
		spec.Priority, spec.PreemptionPolicy, spec.PriorityClassName = &class.Value, class.PreemptionPolicy, ""
	case spec.PriorityClassName != "" && !strings.HasPrefix(spec.PriorityClassName, "system-"):
		im.notes.add("pods whose PriorityClass was not given have the priority 0", like.String())
		spec.PriorityClassName = ""
	}
}

// noteLostLabels tells of the labels that not all of a workload's pods have, if something selects by them.
func (im *importer) noteLostLabels(like *likePods) {
	if im.podKeys == nil {
		im.podKeys = map[string]bool{}
		var selectors []*metav1.LabelSelector
		for _, b := range im.budgets {
			selectors = append(selectors, cmp.Or(b.Spec.Selector, &metav1.LabelSelector{}))
		}
		for _, other := range im.pods {
			selectors = append(selectors, podSelectors(&manifest.Workload{Template: other.template})...)
		}
		for _, s := range selectors {
			for key := range s.MatchLabels {
				im.podKeys[key] = true
			}
			for _, r := range s.MatchExpressions {
				im.podKeys[r.Key] = true
			}
		}
	}
	for key := range im.podKeys {
		if like.lostLabels[key] || slices.Contains(ownLabels, key) {
			im.notes.add("labels that differ between the pods of a workload are dropped, though something selects by them", key)
		}
	}
}

// findBudgets returns the budgets that select some pod.
func (im *importer) findBudgets() (all []metav1.Object) {
	var selectors manifest.Selectors[string]
	for key, b := range im.budgets {
		selectors.Add(b.Namespace, b.Spec.Selector, key)
	}
	used := map[string]bool{}
	for _, like := range im.pods {
		for _, key := range selectors.Matching(like.namespace, like.template.Labels) {
			used[key] = true
		}
	}
	for _, key := range sortedKeys(used) {
		all = append(all, im.budgets[key])
	}
	return all
}

// findNamespaces returns none unless a rule between pods selects namespaces by their labels.
func (im *importer) findNamespaces() (all []metav1.Object) {
	selected := false
	for _, like := range im.pods {
		for _, term := range (&manifest.Workload{Template: like.template}).Terms() {
			s := term.NamespaceSelector
			selected = selected || s != nil && len(s.MatchLabels)+len(s.MatchExpressions) > 0
		}
	}
	if selected && len(im.namespaces) == 0 {
		im.notes.add("no Namespace was given, so the rules between pods that select namespaces by label find none")
	}
	for _, name := range sortedKeys(im.namespaces) {
		if selected {
			all = append(all, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: im.namespaces[name]}})
		}
	}
	return all
}
