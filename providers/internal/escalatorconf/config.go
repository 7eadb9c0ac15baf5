// Package escalatorconf works out Escalator's configuration for a scenario, the same whether it runs
// in-process or as a binary.
package escalatorconf

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/atlassian/escalator/pkg/controller"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// Config is Escalator's configuration with every default filled in.
type Config struct {
	Flags Flags
	// Warnings are about pods that Escalator would not count, and settings that only a newer one may take.
	Warnings []catalog.Problem

	scenario *scenarios.Scenario
	// newer is set if the program may accept what the built-in version refuses.
	newer    bool
	document scenarios.EscalatorConfig
	options  []controller.NodeGroupOptions
}

// Resolve returns a *autoscaler.Skip for a scenario that Escalator cannot run, and a *autoscaler.Misconfigured for
// settings that are meant for it and that it would refuse. The version is empty if it is not known.
func Resolve(sc *scenarios.Scenario, version string) (*Config, error) {
	if sc.Cloud != scenarios.AWS {
		return nil, &autoscaler.Skip{Reason: "Escalator runs only on aws"}
	}
	if err := autoscaler.Unsuited(sc.Autoscaler, scenarios.KindEscalator); err != nil {
		return nil, err
	}
	c := &Config{scenario: sc}
	var problems []catalog.Problem
	c.Flags, problems = parseFlags(sc.Autoscaler.Args)
	c.newer = mayBeNewer(version)
	problems = slices.DeleteFunc(problems, func(p catalog.Problem) bool {
		return strings.HasPrefix(p.Message, "unknown ") && c.leaveToProgram(p)
	})

	var entries []scenarios.EscalatorGroup
	if sc.Autoscaler.Config != nil {
		entries = slices.Clone(sc.Autoscaler.Config.NodeGroups)
	}
	written := len(entries)
	for _, g := range sc.Groups {
		if g.Managed &&
			!slices.ContainsFunc(entries, func(e scenarios.EscalatorGroup) bool { return cloudName(e) == g.Name }) {
			entries = append(entries, scenarios.EscalatorGroup{Name: g.Name})
		}
	}
	for i, entry := range entries {
		path := "autoscaler"
		if i < written {
			path = fmt.Sprintf("autoscaler.config.node_groups[%d]", i)
		}
		complaints, refusals := c.add(entry)
		for _, complaint := range complaints {
			problems = append(problems, catalog.Problem{Path: path, Message: complaint})
		}
		doubts := slices.Concat(unknownKeys(path, entry.Extra), unknownKeys(path+".aws", entry.AWS.Extra))
		for _, refusal := range refusals {
			doubts = append(
				doubts,
				catalog.Problem{Path: path, Message: "Escalator " + Version + " refuses this: " + refusal.Error()},
			)
		}
		problems = append(problems, slices.DeleteFunc(doubts, c.leaveToProgram)...)
	}
	if len(problems) > 0 {
		wrong := &autoscaler.Misconfigured{Problems: problems}
		if sc.Autoscaler.Kind != scenarios.KindEscalator {
			return nil, &autoscaler.Skip{Reason: "it was not written for Escalator: " + wrong.Error()}
		}
		return nil, wrong
	}
	c.warnOfUncountedPods()
	return c, nil
}

func cloudName(e scenarios.EscalatorGroup) string { return cmp.Or(e.CloudProviderGroupName, e.Name) }

// add fills in an entry's defaults, and has Escalator itself judge it.
func (c *Config) add(e scenarios.EscalatorGroup) (complaints []string, refusals []error) {
	groups := c.scenario.Groups
	i := slices.IndexFunc(groups, func(g scenarios.Group) bool { return g.Name == cloudName(e) })
	if i < 0 {
		return []string{fmt.Sprintf("no group is called %q at the start, so Escalator would exit", cloudName(e))}, nil
	}
	g := groups[i]
	if !g.Managed {
		return []string{fmt.Sprintf("group %q says managed: false; remove that or this entry", g.Name)}, nil
	}
	e.CloudProviderGroupName = g.Name
	e.LabelKey = cmp.Or(e.LabelKey, wellknown.GroupLabel)
	label, labelled := registry.Profile(c.scenario.Cloud).NodeLabels(g, g.Zones[0])[e.LabelKey]
	e.LabelValue = cmp.Or(e.LabelValue, label)
	if !labelled || label != e.LabelValue {
		complaints = append(
			complaints,
			fmt.Sprintf("the nodes of %q lack the label %s=%s, so Escalator would see none; add it to the group's labels",
				g.Name, e.LabelKey, e.LabelValue),
		)
	}
	e.ScaleUpPercent = cmp.Or(e.ScaleUpPercent, new(70))
	e.TaintUpperPercent, e.TaintLowerPercent = cmp.Or(e.TaintUpperPercent, new(40)), cmp.Or(e.TaintLowerPercent, new(10))
	e.SlowRemovalRate, e.FastRemovalRate = cmp.Or(e.SlowRemovalRate, new(1)), cmp.Or(e.FastRemovalRate, new(2))
	e.SoftDeleteGracePeriod = cmp.Or(e.SoftDeleteGracePeriod, "1m")
	e.HardDeleteGracePeriod = cmp.Or(e.HardDeleteGracePeriod, "10m")
	e.ScaleUpCoolDownPeriod = cmp.Or(e.ScaleUpCoolDownPeriod, "5m")

	parsed, err := controller.UnmarshalNodeGroupOptions(
		bytes.NewReader(encode(scenarios.EscalatorConfig{NodeGroups: []scenarios.EscalatorGroup{e}})),
	)
	if err != nil {
		return append(complaints, err.Error()), nil
	}
	c.document.NodeGroups, c.options = append(c.document.NodeGroups, e), append(c.options, parsed[0])
	return complaints, controller.ValidateNodeGroup(parsed[0])
}

// Document returns the file that --nodegroups names. It is JSON, and so YAML too.
func (c *Config) Document() []byte { return encode(c.document) }

// NodeGroups returns the same as Escalator's controller takes it.
func (c *Config) NodeGroups() []controller.NodeGroupOptions { return slices.Clone(c.options) }
