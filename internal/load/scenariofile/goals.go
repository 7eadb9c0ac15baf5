package scenariofile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

func (v *validator) goals() {
	for _, goal := range v.cat.Goals {
		path, written := "goals."+goal.Name, v.sc.Goals.Named()[goal.Name]
		noun, names := "workload", sortedKeys(v.workloads)
		if goal.OfGroups {
			noun, names = "group", v.groupNames
		}
		unknown := func(name string) string {
			if _, found := slices.BinarySearch(names, name); found || goal.OfGroups && v.groups[name] != nil {
				return ""
			}
			return fmt.Sprintf("%s is about %ss, and there is no %s %s; %s",
				goal.Name, noun, noun, prose.Quote(name), v.suggest(name, names))
		}
		v.goalLimits(path, goal)
		for i, name := range written.Except {
			if complaint := unknown(name); complaint != "" {
				v.refuse(index(path+".except", i), "%s", complaint)
			}
		}
		for _, name := range sortedKeys(written.Per) {
			v.goalLimits(path+".per."+name, goal)
			if complaint := unknown(name); complaint != "" {
				v.refuseKey(path+".per."+name, "%s", complaint)
			}
		}
	}
}

func (v *validator) goalLimits(path string, goal catalog.Goal) {
	for _, key := range keysOf(reflect.TypeFor[scenarios.GoalLimits]()) {
		if v.has(path+"."+key) && !slices.Contains(goal.Settings, key) {
			v.refuseKey(path+"."+key, "%s has no setting %q; it takes %s", goal.Name, key, strings.Join(goal.Settings, ", "))
		}
	}
}

func goalsSchema(goals []catalog.Goal) *schema {
	orOff := func(s *schema) *schema {
		return &schema{AnyOf: []*schema{s, schemaOf(reflect.TypeFor[bool](), field{})}}
	}
	all := closedObject()
	for _, goal := range goals {
		settings := objectSchema(reflect.TypeFor[scenarios.Goal]())
		limits := objectSchema(reflect.TypeFor[scenarios.GoalLimits]())
		settings.Properties["per"].Others = limits
		for key := range limits.Properties {
			if !slices.Contains(goal.Settings, key) {
				delete(limits.Properties, key)
				delete(settings.Properties, key)
			}
		}
		all.Properties[goal.Name] = described(*orOff(settings), goal.Promise)
	}
	return orOff(all)
}
