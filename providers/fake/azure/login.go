package azure

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

const (
	loginHost = "login.microsoftonline.com"
	authority = "https://" + loginHost + "/" + Tenant
	tokenLife = time.Hour
)

var (
	discoveryOp = catalog.Op{Name: "azure.login.discovery"}
	tokenOp     = catalog.Op{Name: "azure.login.token"}
)

// loginService is Microsoft Entra, and the one call of the management host that needs no token.
type loginService struct{ *backend }

func (loginService) Serves(r *driver.Request) bool {
	return r.URL.Hostname() == loginHost || r.URL.Hostname() == managementHost && r.URL.Path == "/metadata/endpoints"
}

// documents are what a client reads before it asks for a token.
var documents = map[string]string{
	// An empty list keeps a client's own idea of the endpoints.
	"/metadata/endpoints": `[]`,
	"/common/discovery/instance": `{"tenant_discovery_endpoint":"` + authority + `/v2.0/.well-known/openid-configuration",` +
		`"metadata":[{"preferred_network":"` + loginHost + `","preferred_cache":"` + loginHost + `","aliases":["` + loginHost + `"]}]}`,
	"/" + Tenant + "/v2.0/.well-known/openid-configuration": `{"authorization_endpoint":"` + authority + `/oauth2/v2.0/authorize",` +
		`"token_endpoint":"` + authority + `/oauth2/v2.0/token","issuer":"` + authority + `/v2.0"}`,
}

func (s loginService) Parse(r *driver.Request) (*gateway.Call, error) {
	if document, known := documents[r.URL.Path]; known && r.Method == http.MethodGet {
		return &gateway.Call{Op: discoveryOp, Identity: r.URL.Path, Incidental: true, Apply: func() gateway.Response {
			return gateway.Reply(http.StatusOK, "application/json", []byte(document))
		}}, nil
	}
	tenant, endpoint, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if r.Method != http.MethodPost || endpoint != "oauth2/token" && endpoint != "oauth2/v2.0/token" {
		return nil, errors.New("the azure fake's login service has no such operation")
	}
	form, _ := url.ParseQuery(string(r.Body)) // A broken form names no client.
	id, secret, inHeader := (&http.Request{Header: r.Header}).BasicAuth()
	if !inHeader {
		id, secret = form.Get("client_id"), form.Get("client_secret")
	}
	welcome := tenant == Tenant && id == ClientID && secret == ClientSecret
	return &gateway.Call{Op: tokenOp, Incidental: true, Apply: func() gateway.Response {
		if !welcome {
			return loginError(http.StatusUnauthorized, "invalid_client")
		}
		return s.issue(endpoint == "oauth2/token")
	}}, nil
}

// issue writes the numbers of the older endpoint as strings, as it does.
func (s loginService) issue(older bool) gateway.Response {
	life := strconv.Itoa(int(tokenLife.Seconds()) - 1)
	if older {
		life = `"` + life + `","expires_on":"` + strconv.FormatInt(s.w.Time(s.w.Now()+tokenLife).Unix()-1, 10) + `"`
	}
	body := `{"token_type":"Bearer","access_token":"` + rest.Token(s.w.Now()) + `","expires_in":` + life + `}`
	return gateway.Reply(http.StatusOK, "application/json", []byte(body))
}

func loginError(status int, code string) gateway.Response {
	response := rest.JSON(status, map[string]string{"error": code, "error_description": http.StatusText(status)})
	response.Note = code
	return response
}

func (loginService) Fail(_ *gateway.Call, f gateway.Failure) gateway.Response {
	status, _ := usualFailure(f)
	return loginError(status, "temporarily_unavailable")
}

func (c *backend) validToken(r *driver.Request) bool {
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return rest.ValidToken(token, c.w.Now(), tokenLife)
}
