package magnum

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/scenarios"
)

// What a client needs to log in to Keystone, whose catalog leads to the other services.
const (
	AuthURL  = "http://" + openStackHost + authPath
	Region   = "RegionOne"
	UserID   = "simrun-user"
	Password = "simrun"
	TrustID  = "simrun-trust"
)

const (
	openStackHost = "openstack.simrun.invalid"
	authPath      = "/identity/v3"
	// roleTag is a group's one tag, and managedRole its value on a managed group.
	roleTag     = "role"
	managedRole = "worker"
)

const providerConfig = `[Global]
auth-url = ` + AuthURL + `
region = ` + Region + `
user-id = ` + UserID + `
password = ` + Password + `
trust-id = ` + TrustID + `
`

// Cloud returns this cloud, for fake.Start.
func Cloud() fake.Cloud { return cloud.Define(profile(), newBackend) }

func profile() catalog.Cloud {
	return catalog.Cloud{
		Name:     scenarios.Magnum,
		Aliases:  []string{"openstack"},
		Ops:      operations(),
		Switches: switches(),
		Naming: nodeshape.Naming{
			OwnLabels: []string{"magnum.openstack.org/role", "magnum.openstack.org/nodegroup"},
		},
		ProviderIDScheme: "openstack",
		Bounds:           true,
		TagsAreLabels:    true,
		CheckTag:         checkTag,
		Check:            check,
		FalseReads:       true,
		Access: catalog.Access{
			Hidden: []string{"OS_"},
			Credentials: []string{
				"OS_AUTH_URL=" + AuthURL, "OS_REGION_NAME=" + Region,
				"OS_USERID=" + UserID, "OS_PASSWORD=" + Password, "OS_TRUST_ID=" + TrustID,
			},
		},
		Provider: catalog.Provider{
			GPULabel: "magnum.openstack.org/gpu",
			Flags:    []string{"--cluster-name=" + wellknown.Cluster}, Config: providerConfig,
			Discovery: catalog.Discovery{
				Form: "magnum:role=ROLE,...", Parse: parseDiscovery, Exclusive: true,
				Describe: func(g scenarios.Group) catalog.Discoverable {
					return catalog.Discoverable{Tags: map[string]string{roleTag: roleOf(g)}}
				},
				Hint:    ", whose role is " + managedRole + " unless their cloudTags set it",
				Example: func(string) string { return "magnum:role=" + managedRole },
				// From 1.35, upstream's provider panics on a group that --nodes names.
				InPlaceOfNodes: discoverManaged,
			},
		},
	}
}

// roleOf is empty for an unmanaged group that states none.
func roleOf(g scenarios.Group) string {
	if role, stated := g.CloudTags[roleTag]; stated || !g.Managed {
		return role
	}
	return managedRole
}

func parseDiscovery(settings string) (catalog.Selector, error) {
	list, ok := strings.CutPrefix(settings, roleTag+"=")
	roles := strings.Split(list, ",")
	if !ok || slices.Contains(roles, "") {
		return catalog.Selector{}, catalog.ErrMalformed
	}
	return catalog.Selector{Tags: map[string][]string{roleTag: roles}}, nil
}

func discoverManaged(groups []scenarios.Group) string {
	roles := []string{managedRole}
	for _, g := range groups {
		if role := roleOf(g); g.Managed && !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	return "magnum:role=" + strings.Join(roles, ",")
}

func checkTag(key, value string) error {
	switch {
	case key != roleTag:
		return errors.New("the one tag of a group on magnum is its role")
	case value == "":
		return errors.New("the role must not be empty")
	case value == masterRole:
		return errors.New("the role master is the control plane's")
	}
	return nil
}

func check(sc *scenarios.Scenario) (problems []catalog.Problem) {
	cloud.EachGroup(sc, func(path string, g scenarios.Group) {
		if g.Name == masterName {
			problems = append(problems, catalog.Problem{
				Path:    path + ".name",
				Message: fmt.Sprintf("every Magnum cluster already has a group named %q; choose another name", masterName),
			})
		}
	})
	return problems
}
