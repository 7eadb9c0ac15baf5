package clusterapi

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/internal/fake"
	"github.com/simrun/simrun/scenarios"
)

const (
	v1beta1 = "v1beta1"
	v1beta2 = "v1beta2"
)

var (
	version = catalogue.Switch{
		Name: "clusterapi.version", Default: v1beta1, Values: []string{v1beta1, v1beta2},
		Doc: "The one API version that is served. In v1beta2 a Machine's failure is under status.deprecated.",
	}
	deploymentDelay = catalogue.Switch{
		Name: "clusterapi.deploymentDelay", Default: "1s",
		Doc: "How long the MachineDeployment controller takes to act on a change.",
	}
	machineSetDelay = catalogue.Switch{
		Name: "clusterapi.machineSetDelay", Default: "1s",
		Doc: "How long the MachineSet controller, or a pool's provider, takes to act on a change.",
	}
	machineDelay = catalogue.Switch{
		Name: "clusterapi.machineDelay", Default: "1s",
		Doc: "How long the Machine controller takes to act on a change.",
	}
	lostServerDelay = catalogue.Switch{
		Name: "clusterapi.lostServerDelay", Default: "1m",
		Doc: "How long the provider takes to notice that a server has gone. It then fails the Machine, or in a pool replaces the server.",
	}
	launchFailsMachine = catalogue.Switch{
		Name: "clusterapi.launchFailsMachine", Default: "false",
		Doc: "Whether a refused launch fails its Machine for good. If not, the Machine stays pending and the provider tries again.",
	}
	markOutranksUnhealthy = catalogue.Switch{
		Name: "clusterapi.markOutranksUnhealthy", Default: "true",
		Doc: "Whether a MachineSet removes a marked Machine before an unhealthy one. Before Cluster API 1.11 they may tie, and go by name.",
	}
	poolVictim = catalogue.Switch{
		Name: "clusterapi.poolVictim", Default: scenarios.Oldest, Values: []string{scenarios.Oldest, scenarios.Newest, scenarios.Random},
		Doc: "Which server a pool removes, unless its group sets victim.",
	}
	poolHonoursMark = catalogue.Switch{
		Name: "clusterapi.poolHonoursMark", Default: "true",
		Doc: "Whether a pool with Machines removes the marked ones first.",
	}
	healthCheck = catalogue.Switch{
		Name: "clusterapi.healthCheck", Default: "0s",
		Doc: "How long a MachineSet's Machine may be unhealthy before a MachineHealthCheck deletes it. 0s is no health check.",
	}
)

// Describe returns what the loader must know of Cluster API.
func Describe() catalogue.Cloud {
	cloud := catalogue.Cloud{
		Name: scenarios.ClusterAPI,
		Switches: []catalogue.Switch{
			deploymentDelay, healthCheck, launchFailsMachine, lostServerDelay, machineDelay, machineSetDelay,
			markOutranksUnhealthy, poolHonoursMark, poolVictim, version,
		},
		Patchable: []string{scenarios.ObjectNode, scenarios.ObjectMachine, scenarios.ObjectGroup},
		Bounds:    true, Victims: true, MultiZone: true, Check: check,
	}
	r := newResources(version.Default)
	cloud.Ops = slices.Concat(r.deployments.Ops(), r.sets.Ops(), r.pools.Ops(), r.machines.Ops(), r.templates.Ops(), r.providerPools.Ops())
	return cloud
}

// maxNameLength leaves room for the suffix of a MachineSet, whose name is a label's value.
const maxNameLength = validation.LabelValueMaxLength - len("-") - suffixLength

func check(sc *scenarios.Scenario) (problems []catalogue.Problem) {
	refuse := func(path, format string, args ...any) {
		problems = append(problems, catalogue.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	}
	withoutMachines := map[string]bool{}
	fake.EachGroup(sc, func(path string, g scenarios.Group) {
		if len(g.Name) > maxNameLength || len(validation.IsDNS1123Subdomain(g.Name)) > 0 {
			refuse(path+".name", "on clusterapi a group's name is that of a Kubernetes object; use at most %d lower-case letters, digits and hyphens", maxNameLength)
		}
		withoutMachines[g.Name] = g.Kind == scenarios.MachinePoolWithoutMachines
		if withoutMachines[g.Name] && g.Victim != "" && g.Victim != scenarios.Oldest {
			refuse(path+".victim", "the owner of a pool without Machines cannot choose the victim; to change what its provider does, set %s under model", poolVictim.Name)
		}
	})
	for i, step := range sc.Timeline {
		if p := step.Patch; p != nil && p.Object == scenarios.ObjectMachine && withoutMachines[p.Group] {
			refuse(fmt.Sprintf("timeline[%d].patch.object", i), "group %s has no Machines; patch the node or the group", p.Group)
		}
	}
	return problems
}
