// Package gce is the reference autoscaler's provider for Compute Engine's zonal managed instance groups.
package gce

import (
	"context"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/option"

	"github.com/simrun/simrun/internal/catalog"
	fakegce "github.com/simrun/simrun/providers/fake/gce"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

type provider struct {
	nodegroup.Provider
	flags    *caflags.Flags
	defects  defect.Set
	metadata *metadata
	compute  *compute.Service
	// zones is where it looks for groups.
	zones []string
}

// New returns the provider. It makes no request.
func New(ctx context.Context, flags *caflags.Flags, client *http.Client, defects defect.Set) (loop.Provider, error) {
	p := &provider{flags: flags, defects: defects, metadata: &metadata{client: client}}
	var err error
	p.compute, err = compute.NewService(ctx,
		option.WithEndpoint("https://compute.googleapis.com/compute/v1/"),
		option.WithHTTPClient(&http.Client{Transport: p.metadata, Timeout: client.Timeout}))
	for _, spec := range flags.Nodes {
		_, place, _ := strings.Cut(spec.ID, "/zones/")
		zone, _, _ := strings.Cut(place, "/")
		p.add(zone, spec.Name, spec.Range)
	}
	if len(flags.Discovery) > 0 {
		p.Discover = p.discover
	}
	return p, err
}

func (p *provider) add(zone, name string, bounds catalog.Range) {
	p.Add(
		nodegroup.Spec{ID: zone + "/" + name, Name: name, Bounds: &bounds},
		&group{api: p.compute, defects: p.defects, project: fakegce.Project, zone: zone, name: name},
	)
}

// discover goes on past a zone that fails, so that the others still scale.
func (p *provider) discover(ctx context.Context) error {
	var errs []error
	if p.zones == nil {
		errs = append(errs, p.findZones(ctx))
	}
	for _, zone := range p.zones {
		listing := p.compute.InstanceGroupManagers.List(fakegce.Project, zone)
		errs = append(errs, listing.Pages(ctx, func(page *compute.InstanceGroupManagerList) error {
			for _, found := range page.Items {
				wanted := func(d caflags.Discovery) bool { return d.Name.MatchString(found.Name) }
				if i := slices.IndexFunc(p.flags.Discovery, wanted); i >= 0 {
					p.add(zone, found.Name, *p.flags.Discovery[i].Bounds)
				}
			}
			return nil
		}))
	}
	return errors.Join(errs...)
}

func (p *provider) findZones(ctx context.Context) error {
	if p.defects.Has(defect.SingleZone) {
		own, err := p.metadata.get(ctx, "instance/zone")
		if err == nil {
			p.zones = []string{path.Base(string(own))}
		}
		return err
	}
	region, err := p.compute.Regions.Get(fakegce.Project, fakegce.Region).Context(ctx).Do()
	if err != nil {
		return err
	}
	for _, zone := range region.Zones {
		p.zones = append(p.zones, path.Base(zone))
	}
	return nil
}
