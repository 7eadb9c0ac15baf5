// Package magnum is the reference autoscaler's provider for OpenStack Magnum's node groups.
package magnum

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/nodegroups"

	"github.com/simrun/simrun/internal/wellknown"
	fakemagnum "github.com/simrun/simrun/providers/fake/magnum"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

type provider struct {
	nodegroup.Provider
	flags   *caflags.Flags
	client  *http.Client
	defects defect.Set
	// The services are nil until the first login.
	magnum, heat, nova *gophercloud.ServiceClient
}

// New returns the provider. It makes no request.
func New(flags *caflags.Flags, client *http.Client, defects defect.Set) loop.Provider {
	p := &provider{flags: flags, client: client, defects: defects}
	for _, spec := range flags.Nodes {
		p.Add(nodegroup.Spec{ID: spec.Name, Name: spec.Name, Bounds: &spec.Range}, &group{provider: p, name: spec.Name})
	}
	if len(flags.Discovery) > 0 {
		p.Discover = p.discover
	}
	return p
}

func (p *provider) login(ctx context.Context) error {
	if p.magnum != nil {
		return nil
	}
	auth := gophercloud.AuthOptions{
		IdentityEndpoint: fakemagnum.AuthURL,
		UserID:           fakemagnum.UserID,
		Password:         fakemagnum.Password,
		Scope:            &gophercloud.AuthScope{TrustID: fakemagnum.TrustID},
		AllowReauth:      true,
	}
	session, err := openstack.NewClient(auth.IdentityEndpoint)
	if err != nil {
		return err
	}
	session.HTTPClient = *p.client
	if err := openstack.AuthenticateV3(ctx, session, &auth, gophercloud.EndpointOpts{}); err != nil {
		return err
	}
	region := gophercloud.EndpointOpts{Region: fakemagnum.Region}
	magnum, magnumErr := openstack.NewContainerInfraV1(session, region)
	heat, heatErr := openstack.NewOrchestrationV1(session, region)
	nova, novaErr := openstack.NewComputeV2(session, region)
	if err := errors.Join(magnumErr, heatErr, novaErr); err != nil {
		return err
	}
	// The SDK's own header would carry its name for the service, which Magnum does not know.
	magnum.MoreHeaders = map[string]string{"OpenStack-API-Version": "container-infra latest"}
	p.magnum, p.heat, p.nova = magnum, heat, nova
	return nil
}

func (p *provider) discover(ctx context.Context) error {
	if err := p.login(ctx); err != nil {
		return err
	}
	pages, err := nodegroups.List(p.magnum, wellknown.Cluster, nil).AllPages(ctx)
	if err != nil {
		return err
	}
	found, err := nodegroups.ExtractNodeGroups(pages)
	for _, g := range found {
		wanted := func(d caflags.Discovery) bool { return slices.Contains(d.Tags["role"], g.Role) }
		if g.Role != "master" && slices.ContainsFunc(p.flags.Discovery, wanted) {
			p.Add(nodegroup.Spec{ID: g.Name, Name: g.Name}, &group{provider: p, name: g.Name, discovered: true})
		}
	}
	return err
}
