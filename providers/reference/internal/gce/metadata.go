package gce

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/simrun/simrun/internal/wellknown"
)

// metadata asks the metadata service, and as a transport adds its token to requests. Google's own
// client for it takes its address from the environment, and retries with jitter.
type metadata struct {
	client  *http.Client
	token   string
	renewAt time.Time
}

func (m *metadata) get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(
		ctx,
		http.MethodGet,
		"http://"+wellknown.MetadataHost+"/computeMetadata/v1/"+path,
		nil,
	)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Metadata-Flavor", "Google")
	response, err := m.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("metadata %s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

func (m *metadata) RoundTrip(request *http.Request) (*http.Response, error) {
	if !time.Now().Before(m.renewAt) {
		if err := m.renew(request.Context()); err != nil {
			return nil, err
		}
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+m.token)
	return m.client.Transport.RoundTrip(request)
}

func (m *metadata) renew(ctx context.Context) error {
	body, err := m.get(ctx, "instance/service-accounts/default/token")
	if err != nil {
		return err
	}
	var token struct {
		Value   string `json:"access_token"`
		Seconds int    `json:"expires_in"`
	}
	if err := json.Unmarshal(body, &token); err != nil {
		return fmt.Errorf("metadata token: %w", err)
	}
	m.token, m.renewAt = token.Value, time.Now().Add(time.Duration(token.Seconds)*time.Second/2)
	return nil
}
