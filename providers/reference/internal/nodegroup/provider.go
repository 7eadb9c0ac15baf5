package nodegroup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/simrun/simrun/providers/internal/loop"
)

// Provider is a loop.Provider made of Groups.
type Provider struct {
	// Discover, if set, Adds the groups that it finds.
	Discover func(context.Context) error
	groups   []*Group
}

// Add adds a group, unless one has its id. No group is ever dropped, since a failed or stale listing
// proves nothing: one that has really gone reads as empty.
func (p *Provider) Add(spec Spec, cloud Cloud) (added bool) {
	if slices.ContainsFunc(p.groups, func(g *Group) bool { return g.spec.ID == spec.ID }) {
		return false
	}
	p.groups = append(p.groups, &Group{spec: spec, cloud: cloud, unread: errors.New("it has not been read yet")})
	return true
}

// Refresh reads each group by itself, so that one sick group does not hide the others.
func (p *Provider) Refresh(ctx context.Context) error {
	var errs []error
	if p.Discover != nil {
		errs = append(errs, p.Discover(ctx))
	}
	for _, g := range p.groups {
		if err := g.read(ctx); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", g.Name(), err))
		}
	}
	return errors.Join(errs...)
}

// Groups returns the groups in the order in which they were found.
func (p *Provider) Groups() []loop.Group {
	groups := make([]loop.Group, len(p.groups))
	for i, g := range p.groups {
		groups[i] = g
	}
	return groups
}
