package importer

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func node(name, group, zone, more string) string {
	return fmt.Sprintf(`---
kind: Node
metadata:
  name: %[1]s
  labels:
    kubernetes.io/hostname: %[1]s
    eks.amazonaws.com/nodegroup: %[2]s
    eks.amazonaws.com/sourceLaunchTemplateId: lt-%[2]s
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: eu-west-1%[3]s
spec: {providerID: "aws:///eu-west-1%[3]s/i-%[1]s", %[4]s}
status: {allocatable: {cpu: 4, memory: 16Gi}}
`, name, group, zone, more)
}

func pod(name, owner, spec string) string {
	return fmt.Sprintf(`---
kind: Pod
metadata: {name: %s, namespace: shop, labels: {app: %[2]s, pod-template-hash: x}, ownerReferences: [%s]}
spec: {containers: [{name: c, resources: {limits: {cpu: 1}}}], %s}
`, name, name[:len(name)-2], owner, spec)
}

const (
	ownedByDB  = "{kind: StatefulSet, name: db, controller: true}"
	ownedByWeb = "{kind: ReplicaSet, name: web-x, controller: true}"
	volumeOfDB = `---
kind: PersistentVolumeClaim
metadata: {name: data-db-0, namespace: shop}
spec: {volumeName: pv}
---
kind: PersistentVolume
metadata: {name: pv}
spec:
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-never-copy}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.ebs.csi.aws.com/zone, operator: In, values: [eu-west-1a]}]}]}}
---
kind: CSINode
metadata: {name: n1}
spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 25}}]}
`
	asgs = `{"AutoScalingGroups": [
{"AutoScalingGroupName": "eks-east-1", "MinSize": 1, "MaxSize": 7, "DesiredCapacity": 1, "AvailabilityZones": ["eu-west-1a"],
 "Instances": [{"InstanceId": "i-n1"}], "SuspendedProcesses": [{"ProcessName": "AZRebalance"}],
 "Tags": [{"Key": "eks:nodegroup-name", "Value": "east"}, {"Key": "eks:cluster-name", "Value": "prod"},
  {"Key": "k8s.io/cluster-autoscaler/enabled", "Value": "true"}, {"Key": "owner", "Value": "never-copy"}]},
{"AutoScalingGroupName": "batch", "MaxSize": 4, "AvailabilityZones": ["eu-west-1b"],
 "MixedInstancesPolicy": {"LaunchTemplate": {"Overrides": [{"InstanceType": "c5.2xlarge"}, {"InstanceType": "c5.4xlarge", "WeightedCapacity": "2"}]}},
 "Tags": [{"Key": "kubernetes.io/cluster/prod", "Value": "owned"}, {"Key": "k8s.io/cluster-autoscaler/enabled", "Value": "true"},
  {"Key": "k8s.io/cluster-autoscaler/node-template/label/team", "Value": "data"}]},
{"AutoScalingGroupName": "by-hand", "MaxSize": 4, "AvailabilityZones": ["eu-west-1b"], "Tags": [{"Key": "kubernetes.io/cluster/prod"}]},
{"AutoScalingGroupName": "staging", "MaxSize": 4, "Tags": [{"Key": "eks:cluster-name", "Value": "staging"}]}]}`
)

var twoZones = node("n1", "east", "a", "") + node("n2", "west", "b", "")

func TestAnImportedDatabaseWaitsOutItsZonesOutage(t *testing.T) {
	db := pod("db-0", ownedByDB, "nodeName: n1, volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]")
	file, sc := imported(t, twoZones+db+volumeOfDB)
	assert.NotContains(t, file, "never-copy")
	assert.Equal(t, 25, sc.Groups[0].AttachLimit)
	sc = fixture.Scenario(t, file+`
timeline: [{at: 10m, zoneOutage: {zone: a, for: 45m}}]
assert:
  - {always: workloads.db.running == 0, from: 11m, until: 55m}
  - finally: workloads.db.ready == 1`)
	result := sim.Run(t.Context(), t, sc, reference.New(), sim.Options{})
	require.Equal(t, sim.Hurt, result.Status, "%s %v", result.Reason, result.Violations)
}

func TestAutoScalingGroupsGiveBoundsTagsAndEmptyGroups(t *testing.T) {
	file, sc := imported(t, twoZones, asgs, `{"apiVersion": "v1", "items": [], "kind": "List"}`)
	require.Len(t, sc.Groups, 4)
	east, batch, byHand := sc.Groups[0], sc.Groups[2], sc.Groups[3]
	assert.Equal(t, []int{1, 7}, []int{east.Min, east.Max})
	assert.Equal(t, "east", east.CloudTags["eks:nodegroup-name"])
	assert.Equal(t, "lt-east", east.Labels["eks.amazonaws.com/sourceLaunchTemplateId"])
	assert.Equal(t, []string{"AZRebalance"}, east.SuspendedProcesses)
	assert.Equal(t, &scenarios.Template{}, east.Template)
	assert.Equal(t, map[string]string{"team": "data"}, batch.Template.Labels)
	assert.Contains(t, file, "size: 0, max: 4, zone: b, cpu: 8, labels: {team: data}")
	assert.Equal(t, []scenarios.InstanceOverride{
		{InstanceType: "c5.2xlarge", Weight: 1, Price: 0.34}, {InstanceType: "c5.4xlarge", Weight: 2, Price: 0.68},
	}, batch.MixedInstances)
	assert.False(t, byHand.Managed)
	assert.Contains(t, file, "are left out: staging")
	assert.NotContains(t, file, "never-copy")
}

func TestABootingNodesTaintIsNotPermanent(t *testing.T) {
	file, sc := imported(t, node("n1", "east", "a", "taints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]")+
		node("n2", "west", "b", "taints: [{key: broken, effect: NoSchedule}]")+node("n3", "west", "b", ""))
	assert.Empty(t, append(sc.Groups[0].Taints, sc.Groups[1].Taints...))
	assert.Equal(t, "node.cilium.io/agent-not-ready", sc.Groups[0].StartupTaints[0].Key)
	assert.Contains(t, file, "can set again: broken")
}

func TestAPodKeepsAllThatDecidesWhereItGoes(t *testing.T) {
	file, sc := imported(t, twoZones+node("n3", "west", "b", "")+pod("web-1", ownedByWeb, `nodeName: n2,
  nodeSelector: {kubernetes.io/hostname: n2}, terminationGracePeriodSeconds: 300, schedulerName: volcano,
  topologySpreadConstraints: [{maxSkew: 1, minDomains: 2, nodeTaintsPolicy: Honor, topologyKey: topology.kubernetes.io/zone,
    whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web},
      matchExpressions: [{key: pod-template-hash, operator: In, values: [x]}]}}]`))
	web := manifest.Resolve(sc, registry.Profile(sc.Cloud).Naming).Workloads[0]
	spread := web.Template.Spec.TopologySpreadConstraints[0]
	assert.Equal(t, "2 Honor 5m0s", fmt.Sprint(*spread.MinDomains, " ", *spread.NodeTaintsPolicy, " ", web.Grace()))
	assert.True(t, web.SelectedBy(spread.LabelSelector), "the one revision is the selector's")
	groups, pending := atStart(sc)
	assert.Equal(t, []int{0, 1000, 0}, []int{groups["east"][2], groups["west"][2], pending})
	for _, note := range []string{"may run on all of them: shop/web", "get the default one: shop/web", "simrun/stop-time: shop/web"} {
		assert.Contains(t, file, note)
	}
}
