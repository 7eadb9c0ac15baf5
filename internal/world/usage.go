package world

import (
	"time"
)

// meter adds up the time for which a group's servers have existed, from launch to destruction.
type meter struct {
	servers int
	hours   float64
	since   time.Duration
}

func (m *meter) read(now time.Duration) float64 {
	// The conversion forbids a fused multiply-add, which would round differently on another processor.
	return m.hours + float64(float64(m.servers)*(now-m.since).Hours())
}

func (m *meter) add(servers int, now time.Duration) {
	if servers != 0 {
		*m = meter{m.servers + servers, m.read(now), now}
	}
}

// NodeHours is for how long the group's servers have existed since time 0, booting and deleting too.
func (w *World) NodeHours(g *Group) (hours float64) {
	for _, s := range g.Shapes {
		hours += s.meter.read(w.now)
	}
	return hours
}

// ShapeHours is NodeHours for one shape.
func (w *World) ShapeHours(s *Shape) float64 { return s.meter.read(w.now) }

// Cost is the group's node-hours, each at its price.
func (w *World) Cost(g *Group) (cost float64) {
	for _, s := range g.Shapes {
		cost += s.cost(w.now)
	}
	return cost
}

func (s *Shape) cost(now time.Duration) float64 {
	return s.billed + float64((s.meter.read(now)-s.billedHours)*s.Price)
}

// PastPrice is what a shape was said to cost until some time.
type PastPrice struct {
	Price float64
	Until time.Duration
}

// SetPrice changes what a pool's servers of one shape cost from now on.
func (w *World) SetPrice(g *Group, s *Shape, price float64) {
	s.billed, s.billedHours = s.cost(w.now), s.meter.read(w.now)
	s.PastPrices = append(s.PastPrices, PastPrice{s.ListPrice, w.now})
	s.Price, s.ListPrice = price, price
	w.Emit(Change{Kind: PriceChanged, Group: g})
}

// Usage is what the whole cluster has taken since time 0.
type Usage struct {
	NodeHours, Cost float64
	Evictions       int
}

// Usage sums up all groups, deleted ones too, and all workloads.
func (w *World) Usage() (u Usage) {
	for _, g := range w.Groups {
		u.NodeHours, u.Cost = u.NodeHours+w.NodeHours(g), u.Cost+w.Cost(g)
	}
	for _, wl := range w.Workloads {
		u.Evictions += wl.Evicted
	}
	return u
}
