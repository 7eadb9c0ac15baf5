// Package provider is a small cluster-autoscaler provider for the made-up cloud Acme, and its gRPC server. It knows
// nothing of simrun.
package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// Host is that of Acme's API.
	Host = "api.acme.example"
	// Scheme comes before a server's ID in its provider id.
	Scheme = "acme://"
)

// Pool is a group of servers, as the API shows it.
type Pool struct {
	Name           string
	Autoscaled     bool
	Size, Min, Max int
	Servers        []Server
	Template       *corev1.Node
}

// Server is a member of a pool. Its State is booting, running, stopped or deleting.
type Server struct{ ID, State string }

// Call makes one call of the API, and returns the pools as it has left them.
func Call(ctx context.Context, client *http.Client, query url.Values) (pools []Pool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+Host+"/?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", query.Get("Action"), response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&pools)
	return pools, err
}
