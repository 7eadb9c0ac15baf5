// Package azure is the reference autoscaler's provider for Azure's uniform scale sets.
package azure

import (
	"context"
	"net/http"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v6"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/simrun/simrun/internal/catalog"
	fakeazure "github.com/simrun/simrun/providers/fake/azure"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

type provider struct {
	nodegroup.Provider
	flags   *caflags.Flags
	defects defect.Set
	sets    *armcompute.VirtualMachineScaleSetsClient
	vms     *armcompute.VirtualMachineScaleSetVMsClient
}

// New returns the provider. It makes no request.
func New(flags *caflags.Flags, client *http.Client, defects defect.Set) (loop.Provider, error) {
	// The loop tries again by itself, after a fresh read.
	options := &arm.ClientOptions{
		ClientOptions:         policy.ClientOptions{Transport: client, Retry: policy.RetryOptions{MaxRetries: -1}},
		DisableRPRegistration: true,
	}
	p := &provider{flags: flags, defects: defects}
	var err error
	p.sets, err = armcompute.NewVirtualMachineScaleSetsClient(fakeazure.Subscription, credential{client}, options)
	if err != nil {
		return nil, err
	}
	p.vms, err = armcompute.NewVirtualMachineScaleSetVMsClient(fakeazure.Subscription, credential{client}, options)
	for _, spec := range flags.Nodes {
		p.Add(nodegroup.Spec{ID: spec.Name, Name: spec.Name, Bounds: &spec.Range}, &scaleSet{provider: p, name: spec.Name})
	}
	if len(flags.Discovery) > 0 {
		p.Discover = p.discover
	}
	return p, err
}

func (p *provider) discover(ctx context.Context) error {
	for pages := p.sets.NewListPager(fakeazure.ResourceGroup, nil); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, set := range page.Value {
			tags, name := tagsOf(set), *set.Name
			finds := func(d caflags.Discovery) bool { return d.Finds(catalog.Discoverable{Name: name, Tags: tags}) }
			if bounds, err := catalog.ParseRange(
				tags["min"],
				tags["max"],
			); err == nil &&
				slices.ContainsFunc(p.flags.Discovery, finds) {
				p.Add(nodegroup.Spec{ID: name, Name: name, Bounds: &bounds}, &scaleSet{provider: p, name: name})
			}
		}
	}
	return nil
}

func tagsOf(set *armcompute.VirtualMachineScaleSet) map[string]string {
	tags := map[string]string{}
	for key, value := range set.Tags {
		tags[key] = *value
	}
	return tags
}

// credential logs in with a client secret. The SDK's own package for that would bring a browser login with it.
type credential struct{ client *http.Client }

func (c credential) GetToken(ctx context.Context, request policy.TokenRequestOptions) (azcore.AccessToken, error) {
	config := clientcredentials.Config{
		ClientID: fakeazure.ClientID, ClientSecret: fakeazure.ClientSecret, Scopes: request.Scopes,
		TokenURL:  "https://login.microsoftonline.com/" + fakeazure.Tenant + "/oauth2/v2.0/token",
		AuthStyle: oauth2.AuthStyleInParams,
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, c.client))
	if err != nil {
		return azcore.AccessToken{}, err
	}
	return azcore.AccessToken{Token: token.AccessToken, ExpiresOn: token.Expiry}, nil
}
