package generate

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

const groupPrefix = "pool-"

var dedicated = scenarios.Taint{Key: "dedicated", Value: "batch", Effect: "NoSchedule"}

func (d *draft) drawCluster() {
	if d.Kind == scenarios.KindKarpenter {
		d.drawPools()
		return
	}
	for i := range pick(d, "groups", 1, 2, 1, 2, 3) {
		g := d.drawGroup(fmt.Sprintf("%s%c", groupPrefix, 'a'+i))
		if i > 0 && d.oneIn("bystander", 8) {
			g.Name, g.Managed = fmt.Sprintf("other-%c", 'a'+i), false
		}
		d.sc.Groups = append(d.sc.Groups, g)
	}
	d.drawWorkloads()
	if d.oneIn("small pages", 8) {
		d.sc.API.PageSize = d.between("pageSize", 2, 5)
		// Unlike the other switches, this one is no guess: a group's owner chooses it.
		if d.cloud.PagingSwitch != "" {
			d.sc.Model = map[string]string{d.cloud.PagingSwitch: "true"}
		}
	}
	d.drawTypeStatement()
	if d.oneIn("slow services", 8) {
		d.sc.API.Latency = new(pick(d, "latency", 100*time.Millisecond, 500*time.Millisecond))
	}
}

// drawTypeStatement varies how AWS's groups say what they launch, which only cluster-autoscaler reads. This switch
// too is an owner's choice.
func (d *draft) drawTypeStatement() {
	if d.Kind == scenarios.KindClusterAutoscaler && d.cloud.Name == scenarios.AWS && d.oneIn("type statement", 3) {
		way := evenly(d, "way", "overrideRequirements", "templateRequirements", "launchConfiguration")
		d.sc.Model = map[string]string{"aws.typeStatedBy": way}
	}
}

func (d *draft) drawGroup(name string) scenarios.Group {
	least := pick(d, "min", 0, 1, 1, 2, 3)
	g := scenariofile.DefaultGroup(name, least+pick(d, "size", 2, 3, 1, 0, 4))
	g.Min, g.Max = least, max(g.Size+pick(d, "headroom", 4, 8, 2, 16, 1, 0), 1)
	g.Zones = []string{pick(d, "zone", "a", "b", "c")}
	if d.cloud.MultiZone && d.oneIn("several zones", 5) {
		g.Zones = []string{"a", "b", "c"}[:d.between("zones", 2, 3)]
	}
	if d.oneIn("large nodes", 8) {
		g.CPU = 8000
	}
	if d.oneIn("tainted", 8) {
		g.Taints = []scenarios.Taint{dedicated}
	}
	if d.oneIn("bootTime", 4) {
		g.BootTime = pick(d, "bootTime", 40*time.Second, 4*time.Minute, 7*time.Minute)
	}
	if d.oneIn("deleteTime", 4) {
		g.DeleteTime = pick(d, "deleteTime", 2*time.Minute, 5*time.Second, 5*time.Minute)
	}
	if len(d.cloud.Kinds) > 0 {
		g.Kind = pick(d, "kind", d.cloud.Kinds...)
	}
	if d.cloud.Victims && g.Kind != scenarios.MachinePoolWithoutMachines && d.oneIn("victim", 4) {
		g.Victim = pick(d, "victim", scenarios.Oldest, scenarios.Newest, scenarios.Random)
	}
	d.drawNodeFeatures(&g)
	return g
}

func (d *draft) drawWorkload(name string) scenarios.Workload {
	w := scenariofile.DefaultWorkload(name, d.between("replicas", 0, 6))
	w.CPU = pick[scenarios.MilliCPU](d, "cpu", 1000, 3000, 2000, 500)
	if d.oneIn("large pods", 8) {
		w.Memory = 6 << 30
	}
	g := pick(d, "home", d.sc.Groups...)
	switch placement := pick(d, "placement", "group", "anywhere", "zone"); {
	// Escalator counts only the pods that select a group.
	case placement == "group" || d.Kind == scenarios.KindEscalator:
		w.Group = g.Name
	case placement == "zone":
		w.Zone = pick(d, "zone", g.Zones...)
	}
	if w.Zone == "" && d.oneIn("spread", 16) {
		w.Spread = 1
	}
	if slices.Contains(g.Taints, dedicated) {
		w.Tolerations = []scenarios.Toleration{{Key: dedicated.Key, Operator: "Exists"}}
	}
	switch {
	case d.oneIn("budget", 5):
		w.MinAvailable = new(
			pick(
				d,
				"minAvailable",
				scenarios.Amount{Value: 1},
				scenarios.Amount{Value: 50, Percent: true},
				scenarios.Amount{Value: 100, Percent: true},
			),
		)
	case d.oneIn("batch", 5):
		w.RunFor = pick(d, "runFor", 15*time.Minute, 3*time.Minute, 30*time.Minute)
	}
	d.drawPodFeatures(&w, g)
	return w
}

func (d *draft) drawWorkloads() {
	for _, name := range []string{"web", "jobs", "cache"}[:pick(d, "workloads", 1, 2, 1, 2, 3)] {
		d.sc.Workloads = append(d.sc.Workloads, d.drawWorkload(name))
	}
	if d.placesPods() && d.oneIn("manifest", 5) {
		d.drawManifest()
	}
	if d.oneIn("daemonSet", 5) {
		logs := scenariofile.DefaultWorkload("logs", 0)
		logs.CPU, logs.DaemonSet = 200, true
		d.sc.Workloads = append(d.sc.Workloads, logs)
	}
	d.drawMovers()
}
