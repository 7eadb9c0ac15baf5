package gce

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
	"github.com/simrun/simrun/scenarios"
)

const (
	metadataRoot = "/computeMetadata/"
	tokenKey     = "v1/instance/service-accounts/default/token"
	tokenLife    = time.Hour
)

var (
	metadataOp = catalog.Op{Name: "metadata.get"}
	// tokenOp counts as a write because each one issues a token, so there is no past to show.
	tokenOp = catalog.Op{Name: "metadata.token", Write: true}
)

type metadataService struct{ *backend }

func (metadataService) Serves(r *driver.Request) bool {
	return strings.HasPrefix(r.URL.Path, metadataRoot)
}

func (s metadataService) Parse(r *driver.Request) (*gateway.Call, error) {
	key := strings.TrimPrefix(r.URL.Path, metadataRoot)
	value, known := s.value(key)
	if r.Method != http.MethodGet || !known && key != tokenKey {
		return nil, errors.New("the metadata fake has no such key")
	}
	if err := rest.OnlyParameters(r.URL.Query(), "scopes"); err != nil {
		return nil, err
	}
	call := &gateway.Call{
		Op:         metadataOp,
		Summary:    key,
		Incidental: true,
		Apply:      func() gateway.Response { return metadataText(http.StatusOK, value) },
	}
	if key == tokenKey {
		call.Op, call.Summary, call.Apply = tokenOp, "", s.issueToken
	}
	if r.Header.Get("Metadata-Flavor") != "Google" {
		call.Summary += " (no Metadata-Flavor)"
		call.Apply = func() gateway.Response {
			return metadataText(http.StatusForbidden, `Missing required header "Metadata-Flavor": "Google"`)
		}
	}
	return call, nil
}

func (s metadataService) value(key string) (string, bool) {
	switch key {
	case "v1/instance/zone":
		return "projects/" + projectNumber + "/zones/" + s.w.CloudZone(s.w.Scenario.Groups[0].Zones[0]), true
	case "v1/project/project-id":
		return Project, true
	case "v1/project/numeric-project-id":
		return projectNumber, true
	case "v1/universe/universe-domain", "v1/universe/universe_domain":
		return "googleapis.com", true
	}
	return "", false
}

func (metadataService) Fail(_ *gateway.Call, f gateway.Failure) gateway.Response {
	status := http.StatusInternalServerError
	switch f.Effect {
	case scenarios.EffectThrottle:
		status = http.StatusTooManyRequests
	case scenarios.EffectConflict:
		status = http.StatusConflict
	}
	status = cmp.Or(f.Status, status)
	return metadataText(status, cmp.Or(f.Code, http.StatusText(status)))
}

func metadataText(status int, text string) gateway.Response {
	return flavored(gateway.Reply(status, "application/text", []byte(text)))
}

func flavored(response gateway.Response) gateway.Response {
	response.Header.Set("Metadata-Flavor", "Google")
	return response
}

func (c *backend) issueToken() gateway.Response {
	return flavored(rest.JSON(http.StatusOK, struct {
		AccessToken string `json:"access_token"`
		ExpiresIn   int    `json:"expires_in"`
		TokenType   string `json:"token_type"`
	}{rest.Token(c.w.Now()), int(tokenLife/time.Second) - 1, "Bearer"}))
}

func (c *backend) validToken(authorization string) bool {
	token, bearer := strings.CutPrefix(authorization, "Bearer ")
	return bearer && rest.ValidToken(token, c.w.Now(), tokenLife)
}
