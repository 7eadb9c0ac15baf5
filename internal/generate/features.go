package generate

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// Escalator counts requests and nothing else, so it gets none of the features that decide where a pod fits.
func (d *draft) placesPods() bool { return d.Kind != scenarios.KindEscalator }

const (
	startupTaint = "example.com/agent-not-ready"
	gpu          = "nvidia.com/gpu"
)

// drawNodeFeatures makes a group more like a real one. It says nothing false in its template, which no
// autoscaler could make up for.
func (d *draft) drawNodeFeatures(g *scenarios.Group) {
	if d.oneIn("start-up taint", 8) {
		length := pick(d, "for", 45*time.Second, 3*time.Minute)
		g.StartupTaints = []scenarios.StartupTaint{
			{Taint: scenarios.Taint{Key: startupTaint, Effect: "NoSchedule"}, For: length},
		}
	}
	g.TerminationHandler = d.oneIn("termination handler", 8)
	if d.placesPods() && d.cloud.TemplateSizes && d.cloud.Provider.GPULabel != "" && d.oneIn("GPUs", 16) {
		g.Resources, g.Labels = map[string]int{gpu: 2}, map[string]string{d.cloud.Provider.GPULabel: "t4"}
		g.ResourcesAfter = pick(d, "resourcesAfter", 0, time.Minute)
	}
	if d.oneIn("attach limit", 16) {
		g.AttachLimit = 2
	}
	if d.cloud.Mixed && g.CPU == 4000 && d.oneIn("mixed", 8) {
		g.MixedInstances = []scenarios.InstanceOverride{
			{InstanceType: "m5.xlarge", Weight: 1},
			{InstanceType: "m6i.xlarge", Weight: 1},
		}
	}
	if d.cloud.ManagedTags != nil && d.oneIn("managed by the cloud", 8) {
		g.CloudTags, g.Spot = d.cloud.ManagedTags(g.Name), d.oneIn("spot", 2)
		if g.Resources == nil && g.Taints == nil && g.CPU == 4000 && d.oneIn("no template", 2) {
			g.Template = &scenarios.Template{}
		}
	}
	if len(d.cloud.Processes) > 0 && d.oneIn("suspended", 16) {
		g.SuspendedProcesses = []string{pick(d, "process", d.cloud.Processes...)}
	}
	if d.Kind == scenarios.KindClusterAutoscaler && d.cloud.Provider.OptionPrefix != "" && d.oneIn("own options", 8) {
		d.drawGroupOptions(g)
	}
}

func (d *draft) drawGroupOptions(g *scenarios.Group) {
	for _, option := range groupOptions {
		if key, value, _ := strings.Cut(option, "="); d.oneIn(key, 2) {
			if g.CloudTags == nil {
				g.CloudTags = map[string]string{}
			}
			g.CloudTags[d.cloud.Provider.OptionPrefix+key] = value
		}
	}
}

func (d *draft) drawPodFeatures(w *scenarios.Workload, home scenarios.Group) {
	if d.oneIn("startTime", 4) {
		w.StartTime = new(pick(d, "startTime", 40*time.Second, 3*time.Minute))
	}
	if d.oneIn("stopTime", 4) {
		w.StopTime = new(pick(d, "stopTime", 25*time.Second, 4*time.Minute))
	}
	if w.MinAvailable == nil && w.RunFor == 0 && d.oneIn("maxUnavailable", 8) {
		w.MaxUnavailable = &scenarios.Amount{Value: 1}
	}
	if !d.placesPods() {
		return
	}
	if d.oneIn("anti-affinity", 8) {
		w.AntiAffinity = pick(d, "antiAffinity", "node", "node", "zone")
	}
	if home.Resources[gpu] > 0 && d.oneIn("needs a GPU", 2) {
		w.Resources = map[string]int{gpu: 1}
	}
	w.LocalStorage = d.oneIn("local storage", 16)
}

// drawManifest adds a workload that the short form cannot express.
func (d *draft) drawManifest() {
	const name = "db"
	labels := map[string]string{manifest.WorkloadLabel: name}
	own := &metav1.LabelSelector{MatchLabels: labels}
	main := corev1.Container{Name: name}
	main.Resources.Requests = manifest.ResourceList(pick[scenarios.MilliCPU](d, "cpu", 500, 1000, 3000), 0, nil)
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(d.between("replicas", 1, 4))), Selector: own,
		PodManagementPolicy: pick(d, "policy", appsv1.ParallelPodManagement, appsv1.OrderedReadyPodManagement),
	}}
	pod := &set.Spec.Template.Spec
	switch pick(d, "rule", "volume", "volume", "port", "spread", "affinity") {
	case "volume":
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
		set.Spec.VolumeClaimTemplates[0].Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	case "port":
		main.Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	case "spread":
		pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: pick(d, "key", wellknown.ZoneLabel, corev1.LabelHostname),
			WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: own,
			NodeTaintsPolicy: new(pick(d, "taints", corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)),
		}}
	case "affinity":
		near := &metav1.LabelSelector{MatchLabels: map[string]string{manifest.WorkloadLabel: d.sc.Workloads[0].Name}}
		pod.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: wellknown.ZoneLabel, LabelSelector: near},
			},
		}}
	}
	pod.Containers, set.Spec.Template.Labels = []corev1.Container{main}, labels
	pod.Tolerations = []corev1.Toleration{{Key: dedicated.Key, Operator: corev1.TolerationOpExists}}
	d.sc.Objects = append(d.sc.Objects, manifest.ObjectOf(set))
}
