package provider

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
)

// Provider has the shape of cluster-autoscaler's CloudProvider. Any goroutine may use it.
type Provider struct {
	client *http.Client
	// pools is the API's latest answer.
	pools atomic.Pointer[[]Pool]
	// turn is held across calls of the API. A mutex in its place would stop the clock of an in-process test.
	turn chan struct{}
}

// New returns a provider that knows of no pool until it is refreshed.
func New(client *http.Client) *Provider {
	p := &Provider{client: client, turn: make(chan struct{}, 1)}
	p.pools.Store(&[]Pool{})
	return p
}

// Refresh reads the pools.
func (p *Provider) Refresh(ctx context.Context) error {
	return p.afresh(ctx, func() error { return nil })
}

// afresh reads the pools and then acts, with no other call in between.
func (p *Provider) afresh(ctx context.Context, act func() error) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := p.call(ctx, url.Values{"Action": {"ListPools"}}); err != nil {
		return err
	}
	return act()
}

func (p *Provider) call(ctx context.Context, query url.Values) error {
	pools, err := Call(ctx, p.client, query)
	if err == nil {
		p.pools.Store(&pools)
	}
	return err
}

// NodeGroups returns the pools that are autoscaled.
func (p *Provider) NodeGroups() (groups []NodeGroup) {
	for _, pool := range *p.pools.Load() {
		if pool.Autoscaled {
			groups = append(groups, NodeGroup{p, pool.Name})
		}
	}
	return groups
}

// NodeGroup has the shape of cluster-autoscaler's.
type NodeGroup struct {
	provider *Provider
	name     string
}

// pool is zero once the pool has gone.
func (g NodeGroup) pool() Pool {
	for _, pool := range *g.provider.pools.Load() {
		if pool.Name == g.name {
			return pool
		}
	}
	return Pool{}
}

func (g NodeGroup) server(providerID string) (Server, bool) {
	servers := g.pool().Servers
	if i := slices.IndexFunc(servers, func(s Server) bool { return Scheme+s.ID == providerID }); i >= 0 {
		return servers[i], true
	}
	return Server{}, false
}

// Id is the pool's name.
func (g NodeGroup) Id() string { return g.name }

// MinSize is the pool's minimum.
func (g NodeGroup) MinSize() int { return g.pool().Min }

// MaxSize is the pool's maximum.
func (g NodeGroup) MaxSize() int { return g.pool().Max }

// TargetSize is the pool's size.
func (g NodeGroup) TargetSize() (int, error) { return g.pool().Size, nil }

// Instance is a server as cluster-autoscaler knows it.
type Instance struct {
	Id     string
	Status *InstanceStatus
}

// InstanceStatus has cluster-autoscaler's number for a state. Acme reports no errors of a server.
type InstanceStatus struct {
	State     int
	ErrorInfo *struct{}
}

var states = map[string]int{"running": 1, "stopped": 1, "booting": 2, "deleting": 3}

// Nodes returns the pool's servers.
func (g NodeGroup) Nodes() (instances []Instance, _ error) {
	for _, s := range g.pool().Servers {
		instances = append(instances, Instance{Scheme + s.ID, &InstanceStatus{State: states[s.State]}})
	}
	return instances, nil
}

// NodeInfo holds a template.
type NodeInfo struct{ node *corev1.Node }

// Node returns the template.
func (i NodeInfo) Node() *corev1.Node { return i.node }

// TemplateNodeInfo describes the pool's next Node.
func (g NodeGroup) TemplateNodeInfo() (NodeInfo, error) {
	node := g.pool().Template.DeepCopy()
	if node == nil {
		return NodeInfo{}, fmt.Errorf("there is no pool %s", g.name)
	}
	node.Name = g.name + "-template"
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return NodeInfo{node}, nil
}

// IncreaseSize raises the pool's size.
func (g NodeGroup) IncreaseSize(ctx context.Context, delta int) error { return g.resize(ctx, delta) }

// DecreaseTargetSize gives up places that have no server. Its delta is negative.
func (g NodeGroup) DecreaseTargetSize(ctx context.Context, delta int) error {
	return g.resize(ctx, delta)
}

func (g NodeGroup) resize(ctx context.Context, delta int) error {
	return g.provider.afresh(ctx, func() error {
		pool := g.pool()
		size, staying := pool.Size+delta, slices.DeleteFunc(slices.Clone(pool.Servers), Server.deleting)
		if size > pool.Max || size < max(pool.Min, len(staying)) {
			return fmt.Errorf("%s cannot go from %d to %d", g.name, pool.Size, size)
		}
		return g.provider.call(ctx, url.Values{"Action": {"SetSize"}, "Pool": {g.name}, "Size": {strconv.Itoa(size)}})
	})
}

func (s Server) deleting() bool { return s.State == "deleting" }

// DeleteNodes removes the Nodes' servers, but for those that are going already.
func (g NodeGroup) DeleteNodes(ctx context.Context, nodes []*corev1.Node) error {
	return g.provider.afresh(ctx, func() error {
		for _, node := range nodes {
			if s, found := g.server(node.Spec.ProviderID); !found || s.deleting() {
				continue
			}
			if pool := g.pool(); pool.Size <= pool.Min {
				return fmt.Errorf("%s is at its minimum", g.name)
			}
			id := strings.TrimPrefix(node.Spec.ProviderID, Scheme)
			err := g.provider.call(ctx, url.Values{"Action": {"RemoveServer"}, "Pool": {g.name}, "Server": {id}})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
