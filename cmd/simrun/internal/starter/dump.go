package starter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/simrun/simrun/scenarios"
)

// The ConfigMaps of cluster-autoscaler.
const (
	priorityConfigMap = "cluster-autoscaler-priority-expander"
	statusConfigMap   = "cluster-autoscaler-status"
)

// Dump is what a scenario needs of a cluster's objects. It keeps like pods as one, and never looks
// at a Secret or at a container's environment. The zero value is empty.
type Dump struct {
	nodes     map[string]*corev1.Node
	pods      map[string]*likePods
	seenPods  map[string]bool
	budgets   []*policyv1.PodDisruptionBudget
	scalables []*scalable

	// deployed is the autoscaler in a Deployment, and running that in a pod.
	deployed, running  *program
	priorities, status string
	escalator          *scenarios.EscalatorConfig

	notes notes
}

// scalable is a Cluster API MachineDeployment, MachineSet or MachinePool.
type scalable struct {
	Kind     string            `json:"kind"`
	Metadata metav1.ObjectMeta `json:"metadata"`
}

// Read adds the objects of one file: kubectl's YAML or JSON, manifests, or an Escalator config.
func (d *Dump) Read(r io.Reader) error {
	if d.nodes == nil {
		d.nodes, d.pods, d.seenPods = map[string]*corev1.Node{}, map[string]*likePods{}, map[string]bool{}
	}
	objects := 0
	err := eachObject(r, func(object []byte, kind string) error { objects++; return d.add(object, kind) })
	if err == nil && objects == 0 {
		return errors.New("it holds no object")
	}
	return err
}

func (d *Dump) add(object []byte, listed string) error {
	var head struct {
		Kind       string          `json:"kind"`
		NodeGroups json.RawMessage `json:"node_groups"`
	}
	if json.Unmarshal(object, &head) != nil {
		return errors.New("this is not a Kubernetes object")
	}
	switch kind := cmp.Or(head.Kind, listed); {
	case head.NodeGroups != nil:
		return d.addEscalatorConfig(object)
	case kind == "":
		return errors.New("this has no kind, so it is neither a Kubernetes object nor an Escalator config")
	case kind == "Node":
		return decoded(object, kind, d.addNode)
	case kind == "Pod":
		return decoded(object, kind, d.addPod)
	case kind == "PodDisruptionBudget":
		return decoded(object, kind, func(b *policyv1.PodDisruptionBudget) { d.budgets = append(d.budgets, b) })
	case kind == "Deployment":
		return decoded(
			object,
			kind,
			func(o *appsv1.Deployment) { d.deployed = cmp.Or(d.deployed, programIn(&o.Spec.Template.Spec)) },
		)
	case kind == "ConfigMap":
		var c *corev1.ConfigMap
		if err := decoded(object, kind, func(read *corev1.ConfigMap) { c = read }); err != nil {
			return err
		}
		return d.addConfigMap(c)
	case kind == scenarios.MachineDeployment, kind == scenarios.MachineSet, kind == scenarios.MachinePool:
		return decoded(object, kind, func(s *scalable) { d.scalables = append(d.scalables, s) })
	default:
		d.notes.add("objects of these kinds are not read", kind)
		return nil
	}
}

func decoded[T any](object []byte, kind string, use func(*T)) error {
	value := new(T)
	if err := json.Unmarshal(object, value); err != nil {
		return fmt.Errorf("this is not a valid %s: %w", kind, err)
	}
	use(value)
	return nil
}

func (d *Dump) addNode(n *corev1.Node) {
	d.nodes[n.Name] = &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels, Annotations: only(n.Annotations, ownerKind, ownerName)},
		Spec:       corev1.NodeSpec{ProviderID: n.Spec.ProviderID, Taints: n.Spec.Taints},
		Status:     corev1.NodeStatus{Allocatable: n.Status.Allocatable},
	}
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady && (c.Status != corev1.ConditionTrue || n.Spec.Unschedulable) {
			d.notes.add("unready and cordoned nodes start Ready and schedulable", n.Name)
		}
	}
	if n.Annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] == "true" ||
		n.Annotations["atlassian.com/no-delete"] != "" {
		d.notes.add("nodes lose their annotation against scale-down, which a patch step can set again", n.Name)
	}
}

func only(all map[string]string, keys ...string) map[string]string {
	kept := map[string]string{}
	for _, key := range keys {
		if value, ok := all[key]; ok {
			kept[key] = value
		}
	}
	return kept
}

func (d *Dump) addConfigMap(c *corev1.ConfigMap) error {
	switch c.Name {
	case priorityConfigMap:
		d.priorities = c.Data["priorities"]
	case statusConfigMap:
		d.status = c.Data["status"]
	}
	for _, key := range sortedKeys(c.Data) {
		if text := c.Data[key]; strings.Contains("\n"+text, "\nnode_groups:") {
			config, err := yaml.YAMLToJSON([]byte(text))
			if err != nil {
				return fmt.Errorf("%s of the ConfigMap %s is not valid YAML", key, c.Name)
			}
			return d.addEscalatorConfig(config)
		}
	}
	return nil
}

func (d *Dump) addEscalatorConfig(config []byte) error {
	return decoded(config, "Escalator config", func(c *scenarios.EscalatorConfig) { d.escalator = c })
}
