// Package world is the ground truth of a run: groups, servers, nodes and pods, one queue of events,
// and a ledger of who caused each change. It is single-threaded, knows no protocol, starts no
// goroutine and never reads the real clock.
package world

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// World is one simulated cluster and its cloud. Its fields, and those of what it holds, are for
// reading: change them through its methods, so that the ledger hears of it. Only package cluster writes
// the fields of Kubernetes' own objects, and then records the change.
type World struct {
	Scenario *scenarios.Scenario
	Model    catalog.Model
	Naming   nodeshape.Naming
	// Groups holds every group that has existed, in order of creation.
	Groups []*Group
	// Manifests is what the scenario puts in Kubernetes, of which the next two are the living parts.
	Manifests *manifest.Cluster
	Workloads []*Workload
	Budgets   []*Budget
	// Revisions holds those of all the workloads, oldest first.
	Revisions []*Revision
	// RoomEdits counts the changes to what a new node has room for: a DaemonSet's template, or a new kind of resource.
	RoomEdits int
	// Kubelets is set by the cluster, before the first group is added.
	Kubelets Kubelets
	// Steps is kept by the engine, in the order of the file.
	Steps []*Step
	// MarksOn says how the autoscaler marks a group's nodes. Set it before the first group is added.
	MarksOn func(scenarios.Group) catalog.Marks
	// Programs starts with the autoscaler. Clients holds the copies of them all.
	Programs []*Program
	Clients  []*Client
	// TenderOf, if set, returns the program that is meant to manage a group, or nil. Set it with MarksOn.
	TenderOf func(scenarios.Group) *Program
	// Pending counts the pods that wait for a node.
	Pending int
	// Calling is set by the engine while a call step is in progress.
	Calling bool

	clock
	epoch     time.Time
	streams   map[string]*Rand
	observers []func(*Change)
	groups    map[string]*Group
	workloads map[string]*Workload
	servers   map[string]*Server
	nodes     map[string]*Node
	faults    []*Fault
	falseSize *falseSize
	subnets   map[string]*subnet
	started   bool
	podCount  int
	// budgetSelectors finds a new workload's budgets.
	budgetSelectors manifest.Selectors[*Budget]
	// requested names the entries of Resources.Extended.
	requested []string
	// waits counts the pods that have waited for so long, and waiting holds those that still do.
	waits   map[time.Duration]int
	waiting map[*Pod]bool
}

// New returns an empty world at time 0.
func New(sc *scenarios.Scenario, naming nodeshape.Naming) *World {
	w := &World{
		Scenario:  sc,
		Model:     catalog.ModelOf(sc),
		Naming:    naming,
		Manifests: manifest.Resolve(sc, naming),
		MarksOn:   func(scenarios.Group) catalog.Marks { return catalog.Marks{} },
		streams:   map[string]*Rand{},
		workloads: map[string]*Workload{},
		groups:    map[string]*Group{},
		servers:   map[string]*Server{},
		nodes:     map[string]*Node{},
		waits:     map[time.Duration]int{},
		waiting:   map[*Pod]bool{},
	}
	w.epoch, _ = wellknown.ParseStart(sc.Start) // The loader has checked it.
	w.addPrograms()
	for _, spec := range w.Manifests.Workloads {
		w.noteRequests(spec)
	}
	for _, b := range w.Manifests.Budgets {
		budget := &Budget{PodDisruptionBudget: b.PodDisruptionBudget}
		w.Budgets = append(w.Budgets, budget)
		w.budgetSelectors.Add(b.Namespace, b.Spec.Selector, budget)
	}
	return w
}

// SetStarted records that the first groups and pods are in place.
func (w *World) SetStarted() { w.started = true }

// Started reports whether the first groups and pods are in place.
func (w *World) Started() bool { return w.started }

// Time returns the calendar time of an instant of the run.
func (w *World) Time(at time.Duration) time.Time { return w.epoch.Add(at) }

// Timestamp is Time as Kubernetes keeps it, in whole seconds.
func (w *World) Timestamp(at time.Duration) metav1.Time {
	return metav1.NewTime(w.Time(at).Truncate(time.Second))
}

// Instant is the reverse of Time.
func (w *World) Instant(t time.Time) time.Duration { return t.Sub(w.epoch) }

// Group returns the group of that name, or nil if there is none or it has been deleted.
func (w *World) Group(name string) *Group {
	if g := w.groups[name]; g != nil && !g.Deleted {
		return g
	}
	return nil
}

// Server returns the server called GROUP-N, or nil before its launch.
func (w *World) Server(name string) *Server { return w.servers[name] }

// Node returns the Node with that name in Kubernetes, or nil.
func (w *World) Node(name string) *Node { return w.nodes[name] }

// Workload returns the workload of that name, or nil.
func (w *World) Workload(name string) *Workload { return w.workloads[name] }

// CloudZone returns the cloud's name for one of the scenario's zones.
func (w *World) CloudZone(zone string) string { return w.Naming.Zone(zone) }
