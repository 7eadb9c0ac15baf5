package adapter_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/simrun/simrun/providers/adapter"
	"github.com/simrun/simrun/scenarios"
)

func TestAProviderCanReachAzureWithWhatItIsGiven(t *testing.T) {
	var nodes []string
	status := 0
	build := func(ctx context.Context, env adapter.Env) (*cloudProvider, error) {
		var config struct{ SubscriptionID, ResourceGroup, TenantID, AADClientID, AADClientSecret string }
		text, err := os.ReadFile(env.CloudConfig)
		assert.NoError(t, errors.Join(err, json.Unmarshal(text, &config)))
		login := clientcredentials.Config{
			ClientID: config.AADClientID, ClientSecret: config.AADClientSecret,
			TokenURL: "https://login.microsoftonline.com/" + config.TenantID + "/oauth2/v2.0/token",
		}
		client := login.Client(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: env.Transport}))
		request, _ := http.NewRequestWithContext(
			ctx,
			http.MethodGet,
			"https://management.azure.com/subscriptions/"+config.SubscriptionID+
				"/resourceGroups/"+config.ResourceGroup+"/providers/Microsoft.Compute/virtualMachineScaleSets/workers?api-version=2024-11-01",
			nil,
		)
		if response, err := client.Do(request); err == nil {
			nodes, status = env.Nodes, response.StatusCode
			assert.NoError(t, response.Body.Close())
		}
		return nil, errors.New("it has seen enough")
	}
	run(t, "{cloud: azure, duration: 5s, groups: [{name: workers, size: 1, max: 3}]}", adapter.New(scenarios.Azure, build))
	assert.Equal(t, []string{"0:3:workers"}, nodes)
	assert.Equal(t, http.StatusOK, status)
}
