package karpenterconf

import (
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// CheckSchemas holds a scenario's pools, classes, overlays and patches against the definitions of one release.
func CheckSchemas(sc *scenarios.Scenario, definitions []*crd.Definition) (problems []catalog.Problem) {
	cluster := manifest.Resolve(sc, registry.Profile(sc.Cloud).Naming)
	check := func(path, kind, name string, body []byte, old crd.Content) crd.Content {
		var content crd.Content
		_ = json.Unmarshal(body, &content) // It is an object.
		i := slices.IndexFunc(definitions, func(d *crd.Definition) bool { return d.Kind == kind })
		if i < 0 {
			problems = append(problems, catalog.Problem{Path: path + ".kind", Message: "this Karpenter has no " + kind})
			return nil
		}
		admitted, dropped, flaws := definitions[i].Admit(name, content, old)
		for _, key := range dropped {
			message := "this Karpenter has no " + key + ", so it is ignored"
			problems = append(problems, catalog.Problem{Path: path + "." + key, Message: message, Warning: true})
		}
		for _, flaw := range flaws {
			flaw.BadValue = field.OmitValueType{}
			message := "this Karpenter refuses the " + kind + ": " + flaw.Error()
			problems = append(problems, catalog.Problem{Path: path + "." + flaw.Field, Message: message})
		}
		return admitted
	}
	pools := map[string]crd.Content{}
	for i, o := range sc.Objects {
		var fitted metav1.Object
		switch o.Kind {
		case karpenter.PoolKind:
			fitted = cluster.Pool(o.Metadata.Name)
		case karpenter.ClassKind:
			fitted = cluster.NodeClass(o.Metadata.Name)
		case karpenter.OverlayKind:
			fitted = cluster.Overlays[slices.IndexFunc(cluster.Overlays, func(overlay *karpenter.NodeOverlay) bool {
				return overlay.Name == o.Metadata.Name
			})]
		default:
			continue
		}
		admitted := check(fmt.Sprintf("objects[%d]", i), o.Kind, o.Metadata.Name, manifest.ObjectOf(fitted).Body, nil)
		if o.Kind == karpenter.PoolKind {
			pools[o.Metadata.Name] = admitted
		}
	}
	for i, step := range sc.Timeline {
		if p := step.Patch; p != nil && p.Object == scenarios.ObjectGroup && !hasMistake(problems) {
			old, _ := json.Marshal(pools[p.Group])           // It came from JSON.
			patched, _ := jsonpatch.MergePatch(old, p.Merge) // The loader has tried it.
			patched, _ = jsonpatch.MergePatch(patched, []byte(`{"metadata":null}`))
			path := fmt.Sprintf("timeline[%d].patch.merge", i)
			pools[p.Group] = check(path, karpenter.PoolKind, p.Group, patched, pools[p.Group])
		}
	}
	return problems
}

func hasMistake(problems []catalog.Problem) bool {
	return slices.ContainsFunc(problems, func(p catalog.Problem) bool { return !p.Warning })
}
