package generate

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

const (
	firstType = "m5.xlarge"
	// Karpenter's longest wait is 15 minutes, and its idle hours are dear. So its generated scenarios have
	// shorter deadlines than the defaults, and less calm.
	poolDeadline = 25 * time.Minute
	poolCalm     = 30 * time.Minute
)

// drawPools draws a cluster of NodePools, each with a group for its first nodes.
func (d *draft) drawPools() {
	sc := d.sc
	for i := range pick(d, "pools", 1, 2, 1) {
		g := scenariofile.DefaultGroup(fmt.Sprintf("%s%c", groupPrefix, 'a'+i), pick(d, "size", 2, 3, 0, 1, 5))
		g.InstanceType, g.Zones = firstType, []string{"a", "b", "c"}[:pick(d, "zones", 1, 3, 2)]
		g.BootTime = pick(d, "bootTime", g.BootTime, 40*time.Second, 4*time.Minute)
		pool := d.drawPool(&g)
		sc.Groups, sc.Objects = append(sc.Groups, g), append(sc.Objects, manifest.ObjectOf(pool))
	}
	d.drawWorkloads()
	if d.oneIn("do-not-disrupt", 5) {
		sc.Workloads[0].Annotations = map[string]string{karpenter.DoNotDisrupt: "true"}
	}
	if d.oneIn("small subnet", 6) {
		sc.Subnets = []scenarios.Subnet{{Zone: "a", FreeAddresses: pick(d, "addresses", 6, 0, 20)}}
	}
	if d.oneIn("overlay", 6) {
		sc.Objects = append(sc.Objects, manifest.ObjectOf(&karpenter.NodeOverlay{
			ObjectMeta: metav1.ObjectMeta{Name: "price"},
			Spec: karpenter.OverlaySpec{
				Requirements:    []karpenter.Requirement{karpenter.In(corev1.LabelInstanceTypeStable, firstType)},
				PriceAdjustment: pick(d, "adjustment", "+50%", "-60%"),
			},
		}))
	}
	sc.Invariants = map[string]scenarios.InvariantSettings{}
	for _, name := range []string{"demand-met", "drift-replaced", "max-node-age", "no-leak", "no-surplus"} {
		sc.Invariants[name] = scenarios.InvariantSettings{Within: new(poolDeadline)}
	}
}

func (d *draft) drawPool(first *scenarios.Group) *karpenter.NodePool {
	p := &karpenter.NodePool{ObjectMeta: metav1.ObjectMeta{Name: first.Name}}
	spec := &p.Spec.Template.Spec
	spec.NodeClassRef = karpenter.ClassNamed("default")
	capacityTypes := pick(d, "capacity types",
		[]string{karpenter.OnDemand}, []string{karpenter.Spot, karpenter.OnDemand}, []string{karpenter.Spot})
	first.Spot = capacityTypes[0] == karpenter.Spot
	spec.Requirements = []karpenter.Requirement{
		karpenter.In(karpenter.CapacityTypeLabel, capacityTypes...),
		pick(d, "types",
			karpenter.In(corev1.LabelInstanceTypeStable, firstType),
			karpenter.In(corev1.LabelInstanceTypeStable, "m5.large", firstType, "m5.2xlarge"),
			karpenter.In(karpenter.AWSGroup+"/instance-category", "c", "m", "r"),
		),
	}
	p.Spec.Disruption = karpenter.Disruption{
		ConsolidateAfter:    pick(d, "consolidateAfter", "1m", "0s", "5m", "Never"),
		ConsolidationPolicy: pick(d, "policy", "WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized", "WhenEmpty"),
		Budgets: pick(d, "budgets", nil, []karpenter.Budget{{Nodes: "1"}}, []karpenter.Budget{{Nodes: "50%"}},
			[]karpenter.Budget{{Nodes: "100%"}, {Nodes: "0", Reasons: []string{"Underutilized"}}},
			[]karpenter.Budget{{Nodes: "2"}, {Nodes: "0", Schedule: "0 * * * *", Duration: "20m"}}),
	}
	if d.oneIn("limits", 4) {
		p.Spec.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(pick(d, "cpu", "24", "12"))}
	}
	if d.oneIn("expireAfter", 5) {
		spec.ExpireAfter = "75m"
	}
	if d.oneIn("terminationGracePeriod", 4) {
		spec.TerminationGracePeriod = pick(d, "terminationGracePeriod", "10m", "2m")
	}
	if d.oneIn("start-up taint", 8) {
		spec.StartupTaints = []corev1.Taint{{Key: startupTaint, Effect: corev1.TaintEffectNoSchedule}}
	}
	return p
}

func (d *draft) drawKarpenterSettings() map[string]string {
	env := map[string]string{}
	if !d.oneIn("no queue", 4) {
		env["INTERRUPTION_QUEUE"] = "interruptions"
	}
	if d.oneIn("feature gates", 3) {
		env["FEATURE_GATES"] = pick(d, "gate", "NodeRepair=true", "SpotToSpotConsolidation=true")
	}
	if karpenter.Named(d.sc, karpenter.OverlayKind, "price") {
		env["FEATURE_GATES"] = strings.TrimPrefix(env["FEATURE_GATES"]+",NodeOverlay=true", ",")
	}
	if d.oneIn("batches", 8) {
		env["BATCH_MAX_DURATION"], env["BATCH_IDLE_DURATION"] = "30s", "10s"
	}
	return env
}

func (d *draft) isPool(group string) bool { return karpenter.Named(d.sc, karpenter.PoolKind, group) }

// suitPools turns a step that needs a group with a target into one that an operator would take with a pool.
func (d *draft) suitPools(s *scenarios.Step) {
	if s.Resize == nil && s.Rollout == nil && s.DetachServer == nil && s.CreateGroup == nil {
		return
	}
	rollout, nodes := s.Rollout, s.DetachServer
	s.Resize, s.Rollout, s.DetachServer, s.CreateGroup = nil, nil, nil, nil
	switch g := d.drawTarget(); {
	case !d.isPool(g.Name):
	case rollout != nil && d.oneIn("new image", 2):
		s.ReleaseImage = &scenarios.ReleaseImage{}
	case nodes != nil && d.hasSpot(nodes.Group) && d.oneIn("at risk", 2):
		s.RecommendRebalance = nodes
	case nodes != nil:
		s.ScheduleRetirement = &scenarios.Retirement{Nodes: *nodes, Notice: pick(d, "notice", 10*time.Minute, 3*time.Minute)}
	case d.oneIn("price", 8):
		s.SetPrice = &scenarios.SetPrice{
			InstanceType: firstType,
			CapacityType: karpenter.OnDemand,
			Price:        pick(d, "price", 0.5, 0.05),
		}
	case d.oneIn("spot drought", 4):
		s.Stockout = &scenarios.Stockout{Reason: scenarios.Capacity, CapacityType: karpenter.Spot, For: d.drawLength()}
	default:
		s.Patch = &scenarios.Patch{
			Nodes: scenarios.Nodes{Group: g.Name}, Object: scenarios.ObjectGroup, Merge: json.RawMessage(pick(d, "merge",
				`{"spec":{"template":{"metadata":{"labels":{"release":"two"}}}}}`,
				`{"spec":{"template":{"metadata":{"labels":{"release":"three"}}}}}`,
				`{"spec":{"limits":{"cpu":"8"}}}`,
				`{"spec":{"disruption":{"budgets":[{"nodes":"0"}]}}}`)),
		}
	}
}
