// Package kept decides what simrun keeps of a user's manifests, flags and environment: only what a run reads.
// The loader, the import and every output go through it, so that a report is safe to share.
package kept

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// read lists, for each struct of the API, the fields that simrun or a real autoscaler reads. A run never sees any
// other. To have a run read one more, add it here: this package's tests name what is missing.
var read = map[string]string{
	"ObjectMeta": "annotations labels name namespace",

	"ClusterRole":             "aggregationRule rules",
	"ClusterRoleBinding":      "roleRef subjects",
	"ConfigMap":               "data",
	"CronJob":                 "spec",
	"DaemonSet":               "spec",
	"Deployment":              "spec",
	"EC2NodeClass":            "spec",
	"HorizontalPodAutoscaler": "spec",
	"Job":                     "spec",
	"Namespace":               "",
	"NodeOverlay":             "spec",
	"NodePool":                "spec",
	"PersistentVolume":        "spec",
	"PersistentVolumeClaim":   "metadata spec",
	"Pod":                     "spec",
	"PodDisruptionBudget":     "spec",
	"PriorityClass":           "globalDefault preemptionPolicy value",
	"ReplicaSet":              "spec",
	"Role":                    "rules",
	"RoleBinding":             "roleRef subjects",
	"StatefulSet":             "spec",
	"StorageClass":            "allowedTopologies provisioner reclaimPolicy volumeBindingMode",

	"CronJobSpec": `concurrencyPolicy failedJobsHistoryLimit jobTemplate schedule startingDeadlineSeconds
		successfulJobsHistoryLimit suspend timeZone`,
	"DaemonSetSpec":  "minReadySeconds selector template updateStrategy",
	"DeploymentSpec": "minReadySeconds paused progressDeadlineSeconds replicas selector strategy template",
	"JobSpec": `activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode completions maxFailedIndexes
		parallelism podFailurePolicy podReplacementPolicy suspend template ttlSecondsAfterFinished`,
	"ReplicaSetSpec": "minReadySeconds replicas selector template",
	"StatefulSetSpec": `minReadySeconds ordinals persistentVolumeClaimRetentionPolicy podManagementPolicy replicas
		selector template updateStrategy volumeClaimTemplates`,

	"PodSpec": `activeDeadlineSeconds affinity containers hostNetwork initContainers nodeName nodeSelector os overhead
		preemptionPolicy priority priorityClassName resourceClaims resources restartPolicy schedulerName schedulingGates
		terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes`,
	"Container":            "image lifecycle name ports readinessProbe resources restartPolicy startupProbe",
	"ContainerPort":        "containerPort hostIP hostPort protocol",
	"ExecAction":           "command",
	"Lifecycle":            "preStop",
	"LifecycleHandler":     "exec sleep", // Of exec, only how long it sleeps is kept.
	"PodResourceClaim":     "name",
	"Probe":                "failureThreshold initialDelaySeconds periodSeconds successThreshold",
	"ProbeHandler":         "",
	"ResourceRequirements": "limits requests",

	"VolumeSource":                      "emptyDir ephemeral hostPath persistentVolumeClaim",
	"EmptyDirVolumeSource":              "medium sizeLimit",
	"EphemeralVolumeSource":             "",
	"HostPathVolumeSource":              "",
	"PersistentVolumeClaimSpec":         "accessModes resources selector storageClassName volumeMode volumeName",
	"PersistentVolumeClaimVolumeSource": "claimName readOnly",
	"PersistentVolumeSpec": `accessModes capacity claimRef nodeAffinity persistentVolumeReclaimPolicy storageClassName
		volumeMode`,
	"PersistentVolumeSource":           "awsElasticBlockStore csi hostPath local",
	"AWSElasticBlockStoreVolumeSource": "volumeID", // This and the next are given the volume's own name.
	"CSIPersistentVolumeSource":        "driver volumeHandle",
	"LocalVolumeSource":                "",
	"ObjectReference":                  "name namespace",
}

// readWhole lists the structs of which every field is read. The last are simrun's own, of Karpenter's objects.
var readWhole = strings.Fields(`
	LabelSelector LabelSelectorRequirement JobTemplateSpec PodTemplateSpec PodDisruptionBudgetSpec

	DaemonSetUpdateStrategy DeploymentStrategy RollingUpdateDaemonSet RollingUpdateDeployment
	RollingUpdateStatefulSetStrategy StatefulSetOrdinals StatefulSetPersistentVolumeClaimRetentionPolicy
	StatefulSetUpdateStrategy PodFailurePolicy PodFailurePolicyRule PodFailurePolicyOnExitCodesRequirement
	PodFailurePolicyOnPodConditionsPattern

	HorizontalPodAutoscalerSpec HorizontalPodAutoscalerBehavior HPAScalingPolicy HPAScalingRules
	ScalerSpec CrossVersionObjectReference MetricSpec MetricTarget MetricIdentifier ContainerResourceMetricSource
	ExternalMetricSource ObjectMetricSource PodsMetricSource ResourceMetricSource

	Affinity NodeAffinity NodeSelector NodeSelectorRequirement NodeSelectorTerm PodAffinity PodAffinityTerm
	PodAntiAffinity PreferredSchedulingTerm WeightedPodAffinityTerm TopologySpreadConstraint Taint Toleration
	PodOS PodSchedulingGate SleepAction

	Volume VolumeNodeAffinity VolumeResourceRequirements TopologySelectorLabelRequirement TopologySelectorTerm

	AggregationRule PolicyRule RoleRef Subject

	PoolSpec Template ClaimSpec ClassRef Requirement Disruption Budget EC2NodeClassSpec Term Kubelet Disk EBS
	OverlaySpec`)

// Field is one field of a struct of Kubernetes' API.
type Field struct {
	Type reflect.Type
	// Read is set if a run reads it.
	Read bool
}

var fieldsByType sync.Map

// Fields returns a struct's fields by their keys in a manifest. Do not change the result.
func Fields(t reflect.Type) map[string]Field {
	if known, ok := fieldsByType.Load(t); ok {
		return known.(map[string]Field)
	}
	fields := map[string]Field{}
	for f := range t.Fields() {
		if key := keyOf(f.Tag); f.Anonymous && key == "" {
			maps.Copy(fields, Fields(f.Type))
		} else {
			fields[key] = Field{f.Type, isRead(t.Name(), key)}
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

func keyOf(tag reflect.StructTag) string {
	key, _, _ := strings.Cut(tag.Get("json"), ",")
	return key
}

// isRead takes a struct without a name for a part of the one that holds it.
func isRead(structName, key string) bool {
	return structName == "" || slices.Contains(readWhole, structName) ||
		slices.Contains(strings.Fields(read[structName]), key)
}
