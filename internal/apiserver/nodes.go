package apiserver

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// nodeMirror keeps Node objects and the world's nodes alike. What the world has no field for, such
// as a finalizer, lives in the object alone.
type nodeMirror struct {
	world *world.World
	store Store[*corev1.Node]
	// servers remembers who last had each name, so that reports can name a Node that has gone.
	servers map[string]*world.Server
}

func newNodeMirror(a *API) *nodeMirror {
	w := a.world
	m := &nodeMirror{world: w, servers: map[string]*world.Server{}}
	m.store = Register(a, Resource{
		Version: "v1", Name: "nodes", Kind: "Node", Writes: []string{Update, Patch, Delete}, unconditional: true,
	}, Rules[*corev1.Node]{
		Subject: func(n *corev1.Node) (string, *world.Group) {
			if s := m.servers[n.Name]; s != nil {
				return s.Name, s.Group
			}
			return "", nil
		},
		Changes: nodeChanges,
		Admit:   admitNode,
		Written: func(_, n *corev1.Node) {
			a.Cluster.EditNode(w.Node(n.Name), nodeSpec(n))
			a.Cluster.SetFinalized(w.Node(n.Name), len(n.Finalizers) > 0, n.DeletionTimestamp != nil)
		},
		Removed: func(n *corev1.Node) { a.Cluster.RemoveNode(w.Node(n.Name)) },
		Fields: map[string]func(*corev1.Node) string{
			"spec.unschedulable": func(n *corev1.Node) string { return strconv.FormatBool(n.Spec.Unschedulable) },
		},
	})
	return m
}

// PatchNode applies a JSON merge patch by someone other than the autoscaler. Unlike a client, it can
// change the provider id.
func (a *API) PatchNode(n *world.Node, merge json.RawMessage) (changed bool, err error) {
	if n.Removed {
		return false, nil
	}
	return a.nodes.store.Merge("", n.Name, merge, func(old, proposed *corev1.Node) field.ErrorList {
		problems := validateTaints(proposed.Spec.Taints)
		if !equality.Semantic.DeepEqual(old.Status, proposed.Status) {
			problems = append(
				problems,
				field.Forbidden(field.NewPath("status"), "only the kubelet writes it: to make a node unready, use stopNode"),
			)
		}
		return problems
	})
}

// AdoptNode gives a first node the owner and the finalizer that its controller would have.
func (a *API) AdoptNode(n *world.Node, owner metav1.OwnerReference, finalizer string) {
	a.nodes.store.Edit("", n.Name, func(o *corev1.Node) {
		o.OwnerReferences, o.Finalizers = []metav1.OwnerReference{owner}, []string{finalizer}
	})
	a.Cluster.SetFinalized(n, true, false)
}

func (m *nodeMirror) sync(n *world.Node) {
	if n.Removed {
		m.store.Remove("", n.Name)
		return
	}
	var o corev1.Node
	var added *metav1.Time
	switch old, resources := m.store.Get("", n.Name), offered(n); {
	case old == nil:
		m.servers[n.Name] = n.Server
		o = newNode(m.world, n)
	case len(resources) != len(old.Status.Allocatable):
		o = *old
		o.Status.Capacity, o.Status.Allocatable = capacity(n, resources), resources
	case n.Deleting && old.DeletionTimestamp == nil:
		o = *old
		MarkDeleted(&o, m.world.Timestamp(m.world.Now()))
	case readiness(old) != n.Ready || !nodeSpec(old).Equal(n.NodeSpec):
		o, added = *old, new(m.world.Timestamp(m.world.Now()))
	default:
		return
	}
	showNode(m.world, &o, n, added)
	m.store.Put(&o)
}

func showNode(w *world.World, o *corev1.Node, n *world.Node, added *metav1.Time) {
	o.Labels, o.Annotations = n.Labels, n.Annotations
	o.Spec.Unschedulable, o.Spec.ProviderID = n.Unschedulable, n.ProviderID
	o.Spec.Taints = mirrorTaints(n.Taints, o.Spec.Taints, added)
	o.Status.Conditions = nodeConditions(w, n)
}

// LastSeen returns a server's Node as an autoscaler would hold it, or a stand-in if it never had one.
func LastSeen(w *world.World, s *world.Server) *corev1.Node {
	if s.LastNode == nil {
		return &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: s.ProviderID},
			Spec:       corev1.NodeSpec{ProviderID: s.ProviderID},
		}
	}
	o := newNode(w, s.LastNode)
	showNode(w, &o, s.LastNode, nil)
	return o.DeepCopy()
}

func newNode(w *world.World, n *world.Node) corev1.Node {
	s, resources := n.Server, offered(n)
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, UID: types.UID(n.UID), CreationTimestamp: w.Timestamp(n.Created)},
		Status: corev1.NodeStatus{
			Capacity: capacity(n, resources), Allocatable: resources,
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: n.Name}},
			NodeInfo: corev1.NodeSystemInfo{
				MachineID: strings.ReplaceAll(s.SystemUUID, "-", ""), SystemUUID: s.SystemUUID,
				KubeletVersion: Release, OperatingSystem: "linux",
				Architecture: cmp.Or(s.Shaped().Labels[corev1.LabelArchStable], "amd64"),
			},
		},
	}
}

// offered returns what a node has room for now.
func offered(n *world.Node) corev1.ResourceList {
	shape := n.Server.Shaped()
	others := shape.Resources
	if n.AwaitsDevices {
		others = world.WithoutDevices(others)
	}
	resources := manifest.ResourceList(shape.CPU, shape.Memory, others)
	resources[corev1.ResourcePods] = *resource.NewQuantity(int64(shape.Allocatable.Pods), resource.DecimalSI)
	return resources
}

func capacity(n *world.Node, allocatable corev1.ResourceList) corev1.ResourceList {
	all := maps.Clone(allocatable)
	maps.Copy(all, n.Server.Shaped().Capacity)
	return all
}

// mirrorTaints keeps the times of the taints that the object has, and stamps the others.
func mirrorTaints(wanted []scenarios.Taint, had []corev1.Taint, added *metav1.Time) (taints []corev1.Taint) {
	for _, t := range wanted {
		taint := corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect), TimeAdded: added}
		if i := slices.IndexFunc(had, func(other corev1.Taint) bool { return other.MatchTaint(&taint) }); i >= 0 {
			taint.TimeAdded = had[i].TimeAdded
		}
		taints = append(taints, taint)
	}
	return taints
}

// nodeConditions puts Ready last, as a kubelet does.
func nodeConditions(w *world.World, n *world.Node) []corev1.NodeCondition {
	conditions := []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory"},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure"},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID"},
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"},
	}
	for i := range conditions {
		c := &conditions[i]
		c.LastHeartbeatTime, c.LastTransitionTime = w.Timestamp(n.Transition), w.Timestamp(n.Transition)
		if n.Ready == world.Unknown {
			c.Status, c.Reason = corev1.ConditionUnknown, "NodeStatusUnknown"
		} else if n.Ready == world.False && c.Type == corev1.NodeReady {
			c.Status, c.Reason = corev1.ConditionFalse, "KubeletNotReady"
		}
	}
	return conditions
}

func readiness(n *corev1.Node) world.Condition {
	return world.Condition(n.Status.Conditions[len(n.Status.Conditions)-1].Status)
}

func nodeSpec(n *corev1.Node) world.NodeSpec {
	spec := world.NodeSpec{
		Labels:        n.Labels,
		Annotations:   n.Annotations,
		Unschedulable: n.Spec.Unschedulable,
		ProviderID:    n.Spec.ProviderID,
	}
	for _, t := range n.Spec.Taints {
		spec.Taints = append(spec.Taints, scenarios.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
	}
	return spec
}

func admitNode(old, proposed *corev1.Node) field.ErrorList {
	proposed.Status = old.Status
	problems := validateTaints(proposed.Spec.Taints)
	if old.Spec.ProviderID != "" && proposed.Spec.ProviderID != old.Spec.ProviderID {
		problems = append(
			problems,
			field.Forbidden(
				field.NewPath("spec", "providerID"),
				`node updates may not change providerID except from "" to valid`,
			),
		)
	}
	return problems
}

func validateTaints(taints []corev1.Taint) (problems field.ErrorList) {
	effects := []corev1.TaintEffect{
		corev1.TaintEffectNoSchedule,
		corev1.TaintEffectPreferNoSchedule,
		corev1.TaintEffectNoExecute,
	}
	for i, t := range taints {
		path := field.NewPath("spec", "taints").Index(i)
		problems = append(problems, metavalidation.ValidateLabelName(t.Key, path.Child("key"))...)
		for _, why := range validation.IsValidLabelValue(t.Value) {
			problems = append(problems, field.Invalid(path.Child("value"), t.Value, why))
		}
		if !slices.Contains(effects, t.Effect) {
			problems = append(problems, field.NotSupported(path.Child("effect"), t.Effect, effects))
		}
		if slices.ContainsFunc(taints[:i], func(other corev1.Taint) bool { return other.MatchTaint(&t) }) {
			duplicate := field.Duplicate(path, t.Key)
			duplicate.Detail = "taints must be unique by key and effect pair"
			problems = append(problems, duplicate)
		}
	}
	return problems
}

func nodeChanges(old, proposed *corev1.Node) []string {
	changes := diff("taint", taintsByKey(old), taintsByKey(proposed))
	if proposed.Spec.Unschedulable != old.Spec.Unschedulable {
		changes = append(changes, "unschedulable="+strconv.FormatBool(proposed.Spec.Unschedulable))
	}
	if proposed.Spec.ProviderID != old.Spec.ProviderID {
		changes = append(changes, "providerID="+proposed.Spec.ProviderID)
	}
	return changes
}

func taintsByKey(n *corev1.Node) map[string]string {
	taints := map[string]string{}
	for _, t := range n.Spec.Taints {
		taints[t.Key] += t.Value + ":" + string(t.Effect) + " "
	}
	return taints
}
