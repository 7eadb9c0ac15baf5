package karpenterconf

import (
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// CheckSchemas holds a scenario's pools, classes and patches against the definitions of one release.
func CheckSchemas(sc *scenarios.Scenario, definitions []*crd.Definition) (problems []catalog.Problem) {
	cluster := manifest.Resolve(sc, registry.Profile(sc.Cloud).Naming)
	check := func(path, kind string, body []byte) crd.Content {
		var content crd.Content
		_ = json.Unmarshal(body, &content) // It is an object.
		i := slices.IndexFunc(definitions, func(d *crd.Definition) bool { return d.Kind == kind })
		admitted, dropped, flaws := definitions[i].Admit(content)
		for _, name := range dropped {
			message := "this Karpenter has no " + name + ", so it is ignored"
			problems = append(problems, catalog.Problem{Path: path + "." + name, Message: message, Warning: true})
		}
		for _, flaw := range flaws {
			message := "this Karpenter refuses the " + kind + ": " + flaw.Error()
			problems = append(problems, catalog.Problem{Path: path + "." + flaw.Field, Message: message})
		}
		return admitted
	}
	pools := map[string][]byte{}
	for i, o := range sc.Objects {
		var fitted metav1.Object
		switch o.Kind {
		case karpenter.PoolKind:
			fitted = cluster.Pool(o.Metadata.Name)
		case karpenter.ClassKind:
			fitted = cluster.NodeClass(o.Metadata.Name)
		default:
			continue
		}
		admitted := check(fmt.Sprintf("objects[%d]", i), o.Kind, manifest.ObjectOf(fitted).Body)
		if o.Kind == karpenter.PoolKind {
			pools[o.Metadata.Name], _ = json.Marshal(admitted) // It came from JSON.
		}
	}
	for i, step := range sc.Timeline {
		if p := step.Patch; p != nil && p.Object == scenarios.ObjectGroup && !hasMistake(problems) {
			patched, _ := jsonpatch.MergePatch(pools[p.Group], p.Merge) // The loader has tried it.
			patched, _ = jsonpatch.MergePatch(patched, []byte(`{"metadata":null}`))
			check(fmt.Sprintf("timeline[%d].patch.merge", i), karpenter.PoolKind, patched)
		}
	}
	return problems
}

func hasMistake(problems []catalog.Problem) bool {
	return slices.ContainsFunc(problems, func(p catalog.Problem) bool { return !p.Warning })
}
