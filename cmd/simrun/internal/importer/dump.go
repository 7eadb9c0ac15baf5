package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/scenarios"
)

// The ConfigMaps of cluster-autoscaler.
const (
	priorityConfigMap = kept.PriorityConfigMap
	statusConfigMap   = "cluster-autoscaler-status"
)

// Dump is what a scenario needs of a cluster's objects. It keeps like pods as one, and never looks
// at a Secret, or at any environment but for Karpenter's settings. The zero value is empty.
type Dump struct {
	nodes    map[string]*corev1.Node
	pods     map[string]*likePods
	seenPods map[string]bool
	// controllers goes by NAMESPACE/NAME KIND, and budgets by NAMESPACE/NAME.
	controllers     map[string]*manifest.Workload
	budgets         map[string]*policyv1.PodDisruptionBudget
	priorityClasses map[string]*schedulingv1.PriorityClass
	namespaces      map[string]map[string]string
	storage
	motion
	asgs, byInstance map[string]*autoScalingGroup
	scalables        []*scalable

	// deployed is the autoscaler in a Deployment, and running that in a pod.
	deployed, running  *program
	priorities, status string
	escalator          *scenarios.EscalatorConfig

	pools       map[string]*karpenter.NodePool
	nodeClasses map[string]*karpenter.EC2NodeClass
	// karpenterEnv is nil unless its Deployment or its pod was given.
	karpenterEnv     map[string]string
	karpenterAccount string
	roles            manifest.Roles

	notes notes
}

// scalable is a Cluster API MachineDeployment, MachineSet or MachinePool.
type scalable struct {
	Kind     string            `json:"kind"`
	Metadata metav1.ObjectMeta `json:"metadata"`
}

// Read adds the objects of one file: kubectl's YAML or JSON, manifests, Auto Scaling groups or an Escalator config.
func (d *Dump) Read(r io.Reader) error {
	if d.nodes == nil {
		*d = Dump{
			nodes: map[string]*corev1.Node{}, pods: map[string]*likePods{}, seenPods: map[string]bool{},
			controllers: map[string]*manifest.Workload{}, budgets: map[string]*policyv1.PodDisruptionBudget{},
			priorityClasses: map[string]*schedulingv1.PriorityClass{}, namespaces: map[string]map[string]string{},
			asgs: map[string]*autoScalingGroup{}, pools: map[string]*karpenter.NodePool{},
			nodeClasses: map[string]*karpenter.EC2NodeClass{},
			motion:      motion{map[string]*manifest.HorizontalPodAutoscaler{}, map[string]*batchv1.CronJob{}},
			storage: storage{
				claims: map[string]*corev1.PersistentVolumeClaim{}, volumes: map[string]*corev1.PersistentVolume{},
				classes: map[string]*storagev1.StorageClass{}, attachLimits: map[string]int{},
			},
		}
	}
	found := false
	err := eachObject(r, func(object []byte, kind string) error {
		found = true
		if object == nil {
			return nil
		}
		return d.add(object, kind)
	})
	if err == nil && !found {
		return errors.New("it holds no object")
	}
	return err
}

func (d *Dump) add(object []byte, listed string) error {
	var head struct {
		Kind              string `json:"kind"`
		AutoScalingGroups json.RawMessage
		NextToken         string
		NodeGroups        json.RawMessage `json:"node_groups"`
	}
	if json.Unmarshal(object, &head) != nil {
		return errors.New("this is not a Kubernetes object")
	}
	switch kind := cmp.Or(head.Kind, listed); {
	case head.NodeGroups != nil:
		return d.addEscalatorConfig(object)
	case head.NextToken != "":
		return errOnePage
	case head.AutoScalingGroups != nil:
		return d.addASGs(head.AutoScalingGroups)
	case kind == "":
		return errors.New("this has no kind, so it is neither a Kubernetes object nor an Escalator config; " +
			"if aws printed it, leave out --query")
	case kind == "Node":
		return decoded(object, kind, d.addNode)
	case kind == "Pod":
		return decoded(object, kind, func(o *corev1.Pod) {
			d.noteKarpenter(o.Namespace, &o.Spec)
			d.addPod(o)
		})
	case kind == karpenter.PoolKind:
		return decoded(object, kind, d.addPool)
	case kind == karpenter.ClassKind:
		return decoded(object, kind, d.addNodeClass)
	case kind == "PodDisruptionBudget":
		return decoded(object, kind, d.addBudget)
	case kind == "Deployment":
		return decoded(object, kind, func(o *appsv1.Deployment) {
			d.noteKarpenter(o.Namespace, &o.Spec.Template.Spec)
			// The autoscaler's may come from another cluster. If it runs in this one, its pod is in the dump.
			if p := programIn(o.Namespace, &o.Spec.Template.Spec); p != nil {
				d.deployed = cmp.Or(d.deployed, p)
			} else {
				d.addController(o)
			}
		})
	case kind == "StatefulSet":
		return decoded(object, kind, func(o *appsv1.StatefulSet) { d.addController(o) })
	case kind == "DaemonSet":
		return decoded(object, kind, func(o *appsv1.DaemonSet) { d.addController(o) })
	case kind == "CronJob":
		return decoded(object, kind, d.addCronJob)
	case kind == "HorizontalPodAutoscaler":
		return decoded(object, kind, d.addScaler)
	case kind == "PriorityClass":
		return decoded(object, kind, func(o *schedulingv1.PriorityClass) { d.priorityClasses[o.Name] = o })
	case kind == "Namespace":
		return decoded(object, kind, func(o *corev1.Namespace) { d.namespaces[o.Name] = o.Labels })
	case kind == "PersistentVolumeClaim":
		return decoded(object, kind, d.addClaim)
	case kind == "PersistentVolume":
		return decoded(object, kind, d.addVolume)
	case kind == "StorageClass":
		return decoded(object, kind, d.addClass)
	case kind == "CSINode":
		return decoded(object, kind, d.addLimits)
	case manifest.IsOfRoles(kind):
		return d.addRole(object, kind)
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

func (d *Dump) addBudget(b *policyv1.PodDisruptionBudget) {
	meta := metav1.ObjectMeta{Name: b.Name, Namespace: cmp.Or(b.Namespace, metav1.NamespaceDefault)}
	d.budgets[meta.Namespace+"/"+meta.Name] = &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: b.Spec}
}

func only(all map[string]string, keys ...string) map[string]string {
	some := map[string]string{}
	for _, key := range keys {
		if value, ok := all[key]; ok {
			some[key] = value
		}
	}
	return some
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
