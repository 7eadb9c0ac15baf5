package azure_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v6"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/azure"
)

const (
	workers      = "workers"
	threeWorkers = "groups: [{name: workers, size: 3, max: 8}]\n"
)

type (
	resizing = runtime.Poller[armcompute.VirtualMachineScaleSetsClientCreateOrUpdateResponse]
	deletion = runtime.Poller[armcompute.VirtualMachineScaleSetsClientDeleteInstancesResponse]
)

// bench is a cluster with the real SDK. It logs in once, so its token can expire.
type bench struct {
	*fake.Cluster
	t     *testing.T
	token string
	sets  *armcompute.VirtualMachineScaleSetsClient
	vms   *armcompute.VirtualMachineScaleSetVMsClient
}

func start(t *testing.T, cluster string) *bench {
	b := &bench{Cluster: fake.Start(t, azure.Cloud(), cluster), t: t}
	require.NoError(t, b.logIn(azure.ClientSecret))
	factory, err := armcompute.NewClientFactory(azure.Subscription, b, &arm.ClientOptions{
		ClientOptions: policy.ClientOptions{Transport: b.HTTPClient(), Retry: policy.RetryOptions{MaxRetries: -1}},
	})
	require.NoError(t, err)
	b.sets, b.vms = factory.NewVirtualMachineScaleSetsClient(), factory.NewVirtualMachineScaleSetVMsClient()
	return b
}

func (b *bench) logIn(secret string) error {
	config := clientcredentials.Config{
		ClientID: azure.ClientID, ClientSecret: secret,
		TokenURL: "https://login.microsoftonline.com/" + azure.Tenant + "/oauth2/v2.0/token",
	}
	token, err := config.Token(context.WithValue(b.t.Context(), oauth2.HTTPClient, b.HTTPClient()))
	if err == nil {
		b.token = token.AccessToken
	}
	return err
}

// GetToken gives one that has always run out, so that the SDK keeps none.
func (b *bench) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: b.token, ExpiresOn: time.Unix(1, 0)}, nil
}

func (b *bench) get() (armcompute.VirtualMachineScaleSet, error) {
	found, err := b.sets.Get(b.t.Context(), azure.ResourceGroup, workers, nil)
	return found.VirtualMachineScaleSet, err
}

func (b *bench) set() armcompute.VirtualMachineScaleSet {
	set, err := b.get()
	require.NoError(b.t, err)
	return set
}

func (b *bench) capacity() int { return int(*b.set().SKU.Capacity) }

// states gives each VM as its id and the last of its statuses, such as "0:running".
func (b *bench) states() string {
	var states []string
	options := &armcompute.VirtualMachineScaleSetVMsClientListOptions{Expand: new("instanceView")}
	for pages := b.vms.NewListPager(azure.ResourceGroup, workers, options); pages.More(); {
		page, err := pages.NextPage(b.t.Context())
		require.NoError(b.t, err)
		for _, vm := range page.Value {
			statuses := vm.Properties.InstanceView.Statuses
			_, state, _ := strings.Cut(*statuses[len(statuses)-1].Code, "/")
			states = append(states, *vm.InstanceID+":"+state)
		}
	}
	return strings.Join(states, " ")
}

func (b *bench) tryResize(capacity int64, etag *string) (*resizing, error) {
	change := armcompute.VirtualMachineScaleSet{Location: new(azure.Location), SKU: &armcompute.SKU{Capacity: &capacity}}
	options := &armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfMatch: etag}
	return b.sets.BeginCreateOrUpdate(b.t.Context(), azure.ResourceGroup, workers, change, options)
}

func (b *bench) resize(capacity int64) *resizing {
	operation, err := b.tryResize(capacity, nil)
	require.NoError(b.t, err)
	return operation
}

func (b *bench) tryDelete(id string) (*deletion, error) {
	named := armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{InstanceIDs: []*string{&id}}
	return b.sets.BeginDeleteInstances(b.t.Context(), azure.ResourceGroup, workers, named, nil)
}

func (b *bench) delete(id string) *deletion {
	operation, err := b.tryDelete(id)
	require.NoError(b.t, err)
	return operation
}

// outcome polls an operation to its end, and returns the code of its failure, if any.
func outcome[Result any](b *bench, operation *runtime.Poller[Result]) string {
	for polls := 0; !operation.Done(); polls++ {
		require.Less(b.t, polls, 60)
		b.Advance(10 * time.Second)
		response, err := operation.Poll(b.t.Context())
		require.NoError(b.t, err)
		require.NoError(b.t, response.Body.Close())
	}
	if _, err := operation.Result(b.t.Context()); err != nil {
		return refusal(b.t, err).ErrorCode
	}
	return ""
}

func refusal(t *testing.T, err error) *azcore.ResponseError {
	t.Helper()
	refused, ok := errors.AsType[*azcore.ResponseError](err)
	require.True(t, ok, "%v", err)
	return refused
}

func requireRefused(t *testing.T, err error, status int) {
	t.Helper()
	require.Equal(t, http.StatusText(status), http.StatusText(refusal(t, err).StatusCode))
}
