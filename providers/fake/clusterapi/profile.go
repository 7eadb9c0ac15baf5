package clusterapi

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/scenarios"
)

// Namespace holds the Cluster API objects. One API server plays both clusters.
const Namespace = "default"

// Cloud returns this cloud, for fake.Start.
func Cloud() fake.Cloud { return cloud.Define(profile(), newBackend) }

func profile() catalog.Cloud {
	r := newResources(version.Default)
	return catalog.Cloud{
		Name: scenarios.ClusterAPI, Aliases: []string{"capi", "cluster-api"}, Switches: switches(),
		Ops: slices.Concat(
			r.deployments.Ops(), r.sets.Ops(), r.pools.Ops(), r.machines.Ops(), r.templates.Ops(), r.providerPools.Ops(),
		),
		Naming: nodeshape.Naming{SpotKey: apiGroup + "/interruptible"},
		Kinds: []string{
			scenarios.MachineDeployment, scenarios.MachineSet, scenarios.MachinePool, scenarios.MachinePoolWithoutMachines,
		},
		Bounds: true, TemplateSizes: true, Victims: true, MultiZone: true, TagsAreLabels: true, Check: check,
		GroupPatches: []string{
			`{"metadata":{"annotations":{"` + pausedAnnotation + `":"true"}}}`, `{"spec":{"paused":true}}`,
		},
		Provider: catalog.Provider{
			GPULabel: "cluster-api/accelerator", OptionPrefix: apiGroup + "/autoscaling-options-",
			SelfDeclaring: true,
			Discovery: catalog.Discovery{
				Form: "clusterapi:KEY=VALUE,...", Parse: parseDiscovery,
				Describe: func(g scenarios.Group) catalog.Discoverable {
					return catalog.Discoverable{Namespace: Namespace, Tags: objectLabels(g)}
				},
				Hint: ", which have namespace=" + Namespace + " and clusterName=" + wellknown.Cluster +
					", unless their cloudTags set " + clusterLabel,
				Example: func(string) string { return "clusterapi:clusterName=" + wellknown.Cluster },
			},
		},
	}
}

// objectLabels returns the labels of a group's own object.
func objectLabels(g scenarios.Group) map[string]string {
	all := map[string]string{clusterLabel: wellknown.Cluster}
	maps.Copy(all, g.CloudTags)
	return all
}

func parseDiscovery(settings string) (catalog.Selector, error) {
	values, complete := catalog.Pairs(settings)
	if !complete {
		return catalog.Selector{}, catalog.ErrMalformed
	}
	selector := catalog.Selector{Tags: map[string][]string{}}
	for key, value := range values {
		switch {
		case key == "namespace":
			selector.Namespace = value
		case key != "clusterName":
			selector.Tags[key] = []string{value}
		case value != "":
			selector.Tags[clusterLabel] = []string{value}
		}
	}
	return selector, nil
}

// maxNameLength leaves room for the suffix of a MachineSet, whose name is a label's value.
const maxNameLength = validation.LabelValueMaxLength - len("-") - suffixLength

func check(sc *scenarios.Scenario) (problems []catalog.Problem) {
	refuse := func(path, format string, args ...any) {
		problems = append(problems, catalog.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	}
	withoutMachines := map[string]bool{}
	cloud.EachGroup(sc, func(path string, g scenarios.Group) {
		if len(g.Name) > maxNameLength || len(validation.IsDNS1123Subdomain(g.Name)) > 0 {
			refuse(
				path+".name",
				"on clusterapi a group's name is that of a Kubernetes object; use at most %d lower-case letters, digits and hyphens",
				maxNameLength,
			)
		}
		withoutMachines[g.Name] = g.Kind == scenarios.MachinePoolWithoutMachines
		if withoutMachines[g.Name] && g.Victim != "" && g.Victim != scenarios.Oldest {
			refuse(
				path+".victim",
				"the owner of a pool without Machines cannot choose the victim; to change what its provider does, set %s under model",
				poolVictim.Name,
			)
		}
	})
	for i, step := range sc.Timeline {
		if p := step.Patch; p != nil && p.Object == scenarios.ObjectMachine && withoutMachines[p.Group] {
			refuse(fmt.Sprintf("timeline[%d].patch.object", i), "group %s has no Machines; patch the node or the group", p.Group)
		}
	}
	return problems
}
