package clusterapi

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// group is a MachineDeployment, a MachineSet of its own, or a MachinePool.
type group struct {
	*world.Group
	cloud *backend
	kind  string
	store apiserver.Store[*scalable]
	// sets holds a deployment's sets, oldest first, or the one that the group is.
	sets []*machineSet
	// members is oldest first.
	members []*member
	timer   *world.Timer
	// launchRetry is a pool's pause after a refused launch.
	launchRetry backoff
	rollout
}

func (c *backend) CreateGroup(wg *world.Group) {
	g := &group{Group: wg, cloud: c, kind: cmp.Or(wg.Spec.Kind, scenarios.MachineDeployment)}
	c.groups[g.Name] = g
	if !g.hasMachines() {
		g.RemovalOrder = g.poolOrder()
	}
	o := g.newObject()
	switch g.kind {
	case scenarios.MachineDeployment:
		g.store = c.deployments
		g.store.Put(o)
		g.addSet(g.Target, g.Created)
	case scenarios.MachineSet:
		g.store = c.sets
		g.store.Put(o)
		g.sets = []*machineSet{{group: g, name: g.Name}}
	default:
		g.store = c.pools
		g.store.Put(o)
	}
	g.putProviderObject()
	if !g.First {
		g.wakeAll()
		return
	}
	var set *machineSet
	if !g.isPool() {
		set = g.sets[0]
	}
	for range g.Target {
		m := g.newMember(set)
		zones, _ := g.ZonesByNeed()
		m.start(c.world.AddFirstServer, zones[0])
		m.created = m.server.Launched
		m.putMachine()
	}
	if set != nil {
		set.publish()
	}
	g.publish()
}

func (g *group) isPool() bool { return g.kind == scenarios.MachinePool || !g.hasMachines() }

func (g *group) hasMachines() bool { return g.kind != scenarios.MachinePoolWithoutMachines }

func (g *group) cluster() string { return cmp.Or(g.Spec.CloudTags[clusterLabel], wellknown.Cluster) }

func (g *group) object() *scalable { return g.store.Get(Namespace, g.Name) }

func (g *group) newObject() *scalable {
	c := g.cloud
	o := &scalable{ObjectMeta: c.newMeta(g.Name, g.Created, objectLabels(g.Spec))}
	o.Finalizers = c.finalizers(g.kind)
	if g.Spec.Managed {
		o.Annotations = g.autoscalerAnnotations()
	}
	spec, template := &o.Spec, &o.Spec.Template
	spec.ClusterName, spec.Replicas, template.Spec.ClusterName = g.cluster(), new(int32(g.Target)), g.cluster()
	template.Spec.Bootstrap.DataSecretName = g.Name + "-bootstrap"
	if g.isPool() {
		template.Metadata.Labels = with(o.Labels, poolLabel, g.Name)
		template.Spec.InfrastructureRef = c.providerReference(c.resources.providerPools.Kind, g.Name)
		for _, zone := range g.Spec.Zones {
			spec.FailureDomains = append(spec.FailureDomains, c.world.CloudZone(zone))
		}
		return o
	}
	template.Spec.InfrastructureRef = c.providerReference(c.resources.templates.Kind, g.Name)
	if len(g.Spec.Zones) == 1 {
		template.Spec.FailureDomain = c.world.CloudZone(g.Spec.Zones[0])
	}
	template.Metadata.Labels = with(o.Labels, setLabel, g.Name)
	if g.kind == scenarios.MachineDeployment {
		template.Metadata.Labels = with(o.Labels, deploymentLabel, g.Name)
		if !c.v1beta2() {
			spec.Strategy = strategy{Type: "RollingUpdate", RollingUpdate: rollingUpdate{MaxSurge: maxSurge}}
		}
	}
	spec.Selector = &metav1.LabelSelector{MatchLabels: template.Metadata.Labels}
	c.setPolicy(o, policies[cmp.Or(g.Spec.Victim, scenarios.Random)])
	return o
}

// autoscalerAnnotations gives the bounds, and describes the first node of an empty group.
func (g *group) autoscalerAnnotations() map[string]string {
	nodeLabels, taints := cloud.NodeText(g.cloud.world.Template(g.Group))
	capacity, told := g.capacity(), nodeshape.Told(g.Spec)
	annotations := map[string]string{
		minAnnotation: strconv.Itoa(g.Min), maxAnnotation: strconv.Itoa(g.Max),
		capacityPrefix + "cpu": capacity.Cpu().String(), capacityPrefix + "memory": capacity.Memory().String(),
		capacityPrefix + "maxPods": strconv.Itoa(nodeshape.PodLimit(told)), capacityPrefix + "labels": nodeLabels,
	}
	if taints != "" {
		annotations[capacityPrefix+"taints"] = taints
	}
	// The annotations have room for one extended resource. The machine template lists them all.
	for _, name := range slices.Sorted(maps.Keys(told.Resources)) {
		if strings.Contains(name, "/") && (annotations[capacityPrefix+"gpu-type"] == "" || strings.HasSuffix(name, "/gpu")) {
			annotations[capacityPrefix+"gpu-type"] = name
			annotations[capacityPrefix+"gpu-count"] = strconv.Itoa(told.Resources[name])
		}
	}
	return annotations
}

func (g *group) capacity() corev1.ResourceList {
	told := nodeshape.Told(g.Spec)
	return manifest.ResourceList(told.CPU, told.Memory, told.Resources)
}

func (g *group) putProviderObject() {
	c := g.cloud
	o := &providerObject{ObjectMeta: c.newMeta(g.Name, g.Created, map[string]string{clusterLabel: g.cluster()})}
	if g.isPool() {
		if g.hasMachines() {
			o.Status.InfrastructureMachineKind = providerMachineKind
		}
		if len(g.Spec.Resources) > 0 {
			o.Status.Capacity = g.capacity()
		}
		c.providerPools.Put(o)
		return
	}
	o.Status.Capacity = g.capacity()
	o.Status.NodeInfo.Architecture, o.Status.NodeInfo.OperatingSystem = "amd64", "linux"
	c.templates.Put(o)
}

// written carries a change of the group's object to the world and to its controller.
func (g *group) written(o *scalable) {
	if g.Deleted {
		return
	}
	w := g.cloud.world
	w.SetPaused(g.Group, annotated(o, pausedAnnotation))
	minimum, minErr := strconv.Atoi(o.Annotations[minAnnotation])
	maximum, maxErr := strconv.Atoi(o.Annotations[maxAnnotation])
	if minErr == nil && maxErr == nil {
		w.SetBounds(g.Group, minimum, maximum)
	}
	g.owed = max(g.owed+g.Target-o.replicas(), 0)
	w.SetTarget(g.Group, o.replicas())
	g.wake()
}

// wake wakes the controller of the group's own object.
func (g *group) wake() {
	c := g.cloud
	switch g.kind {
	case scenarios.MachineDeployment:
		c.wake(&g.timer, c.model.Duration(deploymentDelay), g.reconcileDeployment)
	case scenarios.MachineSet:
		g.sets[0].wake()
	default:
		c.wake(&g.timer, c.model.Duration(machineSetDelay), g.reconcilePool)
	}
}

func (g *group) wakeAll() {
	g.wake()
	for _, set := range g.sets {
		set.wake()
	}
}

// idle reports whether the group's own controller has nothing that it may act on.
func (g *group) idle() bool { return g.Deleted || annotated(g.object(), pausedAnnotation) }

// publish brings the status of the group's object up to date, and a pool's list of servers.
func (g *group) publish() {
	g.store.Edit(Namespace, g.Name, func(o *scalable) {
		o.Status = statusOf(o, g.members)
		switch {
		case g.isPool():
			o.setProviderIDs(g.members)
		case g.kind != scenarios.MachineDeployment:
		case g.cloud.v1beta2():
			o.Status.UpToDateReplicas = new(int32(len(g.newestSet().members())))
		default:
			o.Status.UpdatedReplicas = new(int32(len(g.newestSet().members())))
		}
	})
}

func statusOf(o *scalable, members []*member) scalableStatus {
	ready := int32(available(members))
	status := scalableStatus{
		ObservedGeneration: o.Generation,
		Replicas:           int32(len(members)),
		ReadyReplicas:      ready,
		AvailableReplicas:  ready,
	}
	if o.Spec.Selector != nil {
		status.Selector = labels.Set(o.Spec.Selector.MatchLabels).String()
	}
	return status
}

func available(members []*member) (n int) {
	for _, m := range members {
		if m.available() {
			n++
		}
	}
	return n
}

func (o *scalable) replicas() int { return int(*o.Spec.Replicas) }

func (o *scalable) scale(replicas int) {
	if replicas != o.replicas() {
		o.Spec.Replicas = new(int32(replicas))
		o.Generation++
	}
}
