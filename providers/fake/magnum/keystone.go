package magnum

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

const keystoneTime = "2006-01-02T15:04:05.000000Z"

type link struct {
	Href string `json:"href"`
	Rel  string `json:"rel"`
}

type named struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

type login struct {
	Auth struct {
		Identity struct {
			Methods  []string `json:"methods"`
			Password struct {
				User struct {
					named
					Password string `json:"password"`
				} `json:"user"`
			} `json:"password"`
		} `json:"identity"`
		Scope struct {
			Project *named `json:"project"`
			Trust   *named `json:"OS-TRUST:trust"`
		} `json:"scope"`
	} `json:"auth"`
}

type tokenBody struct {
	Methods   []string       `json:"methods"`
	IssuedAt  string         `json:"issued_at"`
	ExpiresAt string         `json:"expires_at"`
	User      named          `json:"user"`
	Project   *named         `json:"project,omitempty"`
	Trust     *named         `json:"OS-TRUST:trust,omitempty"`
	Catalog   []catalogEntry `json:"catalog,omitempty"`
}

type catalogEntry struct {
	ID        string     `json:"id"`
	Type      string     `json:"type"`
	Name      string     `json:"name"`
	Endpoints []endpoint `json:"endpoints"`
}

type endpoint struct {
	ID        string `json:"id"`
	Interface string `json:"interface"`
	Region    string `json:"region"`
	RegionID  string `json:"region_id"`
	URL       string `json:"url"`
}

func (c *backend) listVersions(r request) (*gateway.Call, error) {
	type version struct {
		ID     string `json:"id"`
		Status string `json:"status"`
		Links  []link `json:"links"`
	}
	v3 := version{"v3.14", "stable", []link{{r.origin() + authPath + "/", "self"}}}
	return &gateway.Call{Apply: func() gateway.Response {
		return rest.JSON(http.StatusMultipleChoices, map[string]map[string][]version{"versions": {"values": {v3}}})
	}}, nil
}

func (c *backend) createToken(r request) (*gateway.Call, error) {
	var body login
	if err := json.Unmarshal(r.Body, &body); err != nil || len(body.Auth.Identity.Methods) == 0 {
		return &gateway.Call{Apply: func() gateway.Response {
			return keystoneError(http.StatusBadRequest, "", "Expecting to find identity in auth.")
		}}, nil
	}
	if !slices.Equal(body.Auth.Identity.Methods, []string{"password"}) {
		return nil, errors.New("only the password method is modelled")
	}
	return &gateway.Call{Apply: func() gateway.Response { return c.logIn(r, body) }}, nil
}

func (c *backend) logIn(r request, body login) gateway.Response {
	user, scope := body.Auth.Identity.Password.User, body.Auth.Scope
	switch {
	case user.ID != UserID && user.Name != UserID, user.Password != Password,
		scope.Project != nil && scope.Project.ID != projectID && scope.Project.Name != wellknown.Cluster:
		return unauthorized()
	case scope.Trust != nil && scope.Trust.ID != TrustID:
		return keystoneError(http.StatusNotFound, "", "Could not find trust: "+scope.Trust.ID+".")
	}
	now := c.w.Now()
	token := tokenBody{
		Methods: []string{"password"},
		User:    named{UserID, UserID},
		Trust:   scope.Trust,
		IssuedAt: c.w.Time(now).
			Format(keystoneTime),
		ExpiresAt: c.w.Time(now + c.model.Duration(tokenLife)).Format(keystoneTime),
	}
	if scope.Project != nil || scope.Trust != nil {
		token.Project, token.Catalog = &named{projectID, wellknown.Cluster}, serviceCatalog(r.origin())
	}
	response := rest.JSON(http.StatusCreated, map[string]tokenBody{"token": token})
	response.Header.Set("X-Subject-Token", rest.Token(now))
	return response
}

func serviceCatalog(origin string) []catalogEntry {
	entry := func(kind, name, root string) catalogEntry {
		return catalogEntry{
			name,
			kind,
			name,
			[]endpoint{{name + "-public", "public", Region, Region, origin + root}},
		}
	}
	return []catalogEntry{
		entry("identity", "keystone", authPath),
		entry("container-infra", "magnum", magnumRoot),
		entry("orchestration", "heat", heatRoot),
		entry("compute", "nova", novaRoot),
	}
}
