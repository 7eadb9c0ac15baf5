package aws

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// These stand in for the definitions that the autoscaler brings, and have no schema.
var (
	poolResource    = customResource(karpenter.Group, "nodepools", karpenter.PoolKind)
	claimResource   = customResource(karpenter.Group, "nodeclaims", karpenter.ClaimKind)
	classResource   = customResource(karpenter.AWSGroup, "ec2nodeclasses", karpenter.ClassKind)
	overlayResource = &crd.Definition{
		Group: karpenter.Group, Version: "v1alpha1", Plural: "nodeoverlays", Kind: karpenter.OverlayKind, HasStatus: true,
	}
)

func customResource(group, plural, kind string) *crd.Definition {
	return &crd.Definition{Group: group, Version: "v1", Plural: plural, Kind: kind, HasStatus: true}
}

// pool is a NodePool and its group.
type pool struct {
	*world.Group
	object *karpenter.NodePool
	// shapes holds those of each class that it has had.
	shapes map[string][]*world.Shape
}

// servePools keeps the pools' objects and the world alike.
func (c *backend) servePools() {
	w, api := c.world, c.api
	groupOf := func(name string) *world.Group {
		if p := c.pools[name]; p != nil {
			return p.Group
		}
		return nil
	}
	c.poolObjects = api.ServeCustom(poolResource, apiserver.Rules[*apiserver.Custom]{
		Subject: func(o *apiserver.Custom) (string, *world.Group) { return "", groupOf(o.Name) },
		Shows:   func(o *apiserver.Custom) *world.Group { return groupOf(o.Name) },
		Written: c.poolWritten,
		Removed: func(o *apiserver.Custom) { w.DeleteGroup(groupOf(o.Name)) },
	})
	c.claimObjects = api.ServeCustom(claimResource, apiserver.Rules[*apiserver.Custom]{
		Subject: func(o *apiserver.Custom) (string, *world.Group) {
			if claim := c.claims[o.Name]; claim != nil && claim.Server != nil {
				return claim.Server.Name, claim.Group
			}
			return "", groupOf(o.Labels[karpenter.PoolLabel])
		},
		Written: c.claimWritten,
		Removed: c.claimRemoved,
	})
	classes := api.ServeCustom(classResource, apiserver.Rules[*apiserver.Custom]{})
	for _, class := range w.Manifests.NodeClasses {
		c.found(classes, apiserver.CustomOf(class), -24*time.Hour)
	}
	overlays := api.ServeCustom(overlayResource, apiserver.Rules[*apiserver.Custom]{})
	for _, overlay := range w.Manifests.Overlays {
		c.found(overlays, apiserver.CustomOf(overlay), -24*time.Hour)
	}
}

// found stores an object that the scenario's checks have already held to its schema.
func (c *backend) found(store apiserver.Store[*apiserver.Custom], o *apiserver.Custom, created time.Duration) {
	o.CreationTimestamp = c.world.Timestamp(created)
	if err := apiserver.Preload(store, o); err != nil {
		panic(err)
	}
}

func regionZones(sc *scenarios.Scenario) []string {
	zones := []string{"a", "b", "c"}
	for _, g := range sc.AllGroups() {
		named := slices.Clone(g.Zones)
		for _, like := range g.FirstNodes {
			named = append(named, like.Zone)
		}
		for _, zone := range named {
			if i := slices.IndexFunc(zones, sameZone(zone)); i >= 0 {
				zones[i] = zone
			} else {
				zones = append(zones, zone)
			}
		}
	}
	return zones
}

func sameZone(zone string) func(string) bool {
	return func(other string) bool { return naming.Zone(zone) == naming.Zone(other) }
}

func (c *backend) createPool(g *world.Group, written *karpenter.NodePool) {
	p, first := &pool{Group: g, shapes: map[string][]*world.Shape{}}, firstNodes(g.Spec)
	c.pools[g.Name] = p
	c.found(c.poolObjects, apiserver.CustomOf(written), g.Created)
	for _, like := range first {
		for i := 0; g.First && i < like.Count; i++ {
			c.foundMachine(p, like)
		}
	}
}

// firstNodes deals a group's size out to its zones and types, unless it lists its nodes.
func firstNodes(g scenarios.Group) []scenarios.FirstNodes {
	nodes, shapes := g.FirstNodes, nodeshape.Shapes(g)
	for i := 0; len(g.FirstNodes) == 0 && i < g.Size; i++ {
		nodes = append(nodes, scenarios.FirstNodes{
			InstanceType: shapes[i%len(shapes)].InstanceType, Zone: g.Zones[i%len(g.Zones)], Spot: g.Spot, Count: 1,
		})
	}
	return nodes
}

func (c *backend) poolWritten(old, o *apiserver.Custom) {
	p := c.pools[o.Name]
	if p == nil || old != nil && old.Generation == o.Generation {
		return
	}
	p.object = &karpenter.NodePool{}
	_ = o.Decode(p.object) // A field that it cannot read stays empty.
	spec := p.object.Spec
	template, disruption := spec.Template, spec.Disruption
	wanted := &world.Pool{
		Labels: p.object.NodeLabels(), Taints: taintsOf(template.Spec.Taints), Admits: template.Spec.Admits,
		MinValues: map[string]int{}, Limits: spec.Limits, Budget: disruption.Allowed, Static: spec.Replicas != nil,
		ConsolidateAfter: karpenter.Duration(disruption.ConsolidateAfter),
		OnlyEmpty:        disruption.ConsolidationPolicy == "WhenEmpty",
	}
	for _, r := range template.Spec.Requirements {
		wanted.MinValues[r.Key] = max(wanted.MinValues[r.Key], int(r.MinValues))
	}
	// A change of requirements replaces only the nodes that no longer meet them.
	template.Spec.Requirements = nil
	fingerprint, _ := json.Marshal(template) // It came from JSON.
	wanted.Template = string(fingerprint)
	if class := c.classOf(p); class != nil {
		wanted.Shapes, wanted.Zones = c.shapesOf(p, class), c.zonesOf(class)
	}
	c.world.SetPool(p.Group, wanted)
}

// classOf is nil if a patch has named a class that is not there.
func (c *backend) classOf(p *pool) *karpenter.EC2NodeClass {
	return c.world.Manifests.NodeClass(p.object.Spec.Template.Spec.NodeClassRef.Name)
}

func (c *backend) shapesOf(p *pool, class *karpenter.EC2NodeClass) []*world.Shape {
	for _, t := range c.offered() {
		for _, spot := range []bool{false, true} {
			c.shapeFor(p, class, t, spot)
		}
	}
	return p.shapes[class.Name]
}

// shapeFor returns nil if the class cannot launch the type, which may be nil too.
func (c *backend) shapeFor(p *pool, class *karpenter.EC2NodeClass, t *machineType, spot bool) *world.Shape {
	if t == nil || t.price(spot) == 0 || c.imageFor(class, t) == "" {
		return nil
	}
	if s := findShape(p.shapes[class.Name], t.Name, spot); s != nil {
		return s
	}
	s := shapeOf(t, class, c.reservedInterfaces())
	s.Spot, s.Price, s.Labels = spot, t.price(spot), t.labels()
	s.Labels[karpenter.CapacityTypeLabel] = capacityTypeOf(spot)
	var added corev1.ResourceList
	s.ListPrice, added = c.overlaid(p.object, s, s.Price)
	addResources(s, added)
	if p.object.Annotations[karpenter.FromGroup] != "" {
		s.Price = statedPrice(p.Spec, t.Name)
	}
	c.world.AddShape(p.Group, s)
	p.shapes[class.Name] = append(p.shapes[class.Name], s)
	return s
}

// reservedInterfaces is how many the cluster's network keeps from pods, which its owner has told Karpenter.
func (c *backend) reservedInterfaces() int {
	n, _ := strconv.Atoi(karpenter.Setting(karpenter.EntryOf(c.world.Scenario), "RESERVED_ENIS"))
	return max(n, 0)
}

// overlaid returns the price that Karpenter goes by, and the resources that the overlays promise.
func (c *backend) overlaid(p *karpenter.NodePool, s *world.Shape, price float64) (float64, corev1.ResourceList) {
	overlays := c.world.Manifests.Overlays
	if len(overlays) == 0 || !karpenter.Gate(karpenter.EntryOf(c.world.Scenario), karpenter.OverlayKind) {
		return price, nil
	}
	return karpenter.Overlaid(overlays, labels.Merge(p.NodeLabels(), s.Labels), price)
}

// addResources takes an overlay at its word: something on the node provides them.
func addResources(s *world.Shape, added corev1.ResourceList) {
	for name, amount := range added {
		s.Resources[string(name)] = int(amount.Value())
		if strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			s.Memory = max(s.Memory-scenarios.Bytes(amount.Value()), 1)
		}
	}
}

func statedPrice(g scenarios.Group, instanceType string) float64 {
	for _, s := range nodeshape.Shapes(g) {
		if s.InstanceType == instanceType {
			return s.Price
		}
	}
	return g.Price
}

func findShape(shapes []*world.Shape, instanceType string, spot bool) *world.Shape {
	for _, s := range shapes {
		if s.InstanceType == instanceType && s.Spot == spot {
			return s
		}
	}
	return nil
}

func taintsOf(taints []corev1.Taint) (all []scenarios.Taint) {
	for _, t := range taints {
		all = append(all, scenarios.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
	}
	return all
}

// PatchPool implements cloud.Pooler.
func (c *backend) PatchPool(g *world.Group, merge json.RawMessage) (changed bool, err error) {
	changed, err = apiserver.PatchCustom(c.poolObjects, g.Name, merge)
	if err != nil {
		return false, err
	}
	if err := c.poolObjects.Get("", g.Name).Decode(&karpenter.NodePool{}); err != nil {
		return false, fmt.Errorf("it does not leave a valid NodePool: %w", err)
	}
	return changed, nil
}

// SetPrice implements cloud.Pooler.
func (c *backend) SetPrice(to scenarios.SetPrice) (changed bool) {
	t, spot := findType(c.offered(), to.InstanceType), to.CapacityType == karpenter.Spot
	if t.price(spot) == to.Price {
		return false
	}
	if spot {
		t.spotPrice = to.Price
	} else {
		t.Price = to.Price
	}
	for _, g := range c.world.Groups {
		for _, s := range g.Shapes {
			if s.Labels != nil && s.InstanceType == t.Name && s.Spot == spot {
				c.world.SetPrice(g, s, to.Price)
				s.ListPrice, _ = c.overlaid(c.pools[g.Name].object, s, to.Price)
			}
		}
	}
	return true
}
