package fake

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Spec describes a cloud of your own: groups of like servers, each with a target size, behind an HTTP API.
// simrun keeps each group at its target and injects the faults. You translate the API.
//
// Many runs share one Spec, so its functions must keep no state, and must not read the real clock.
type Spec struct {
	// Name is what a scenario's cloud says, and what cluster-autoscaler's --cloud-provider gets.
	Name string
	// Hosts are the API's host names. Use the real ones: no request leaves the simulation.
	Hosts  []string
	Routes []Route
	// Error writes the API's answer for a failure. The code is empty unless the scenario gives one.
	Error func(status int, code, message string) Reply
	// Identify names a new server.
	Identify func(Launch) Identity
	Profile  Profile
}

// Route is one operation of the API. A request that matches no route ends the run.
type Route struct {
	// Op is its name in scenarios and stories, after the cloud's name and a dot.
	Op string
	// Pattern is one of http.ServeMux, with a method, such as "DELETE /pools/{group}/nodes/{server}". The
	// wildcard group is a group's name, and server is a server's ID.
	Pattern string
	// Reads is set on a route that changes nothing, though its method is not GET.
	Reads bool
	// Group returns the name of the group that a request is about, where the path does not have it. It may be nil.
	Group func(*Request) string
	Serve func(*Request) Reply
}

// Profile is what simrun must know of a cloud besides its API. Every field may be left out.
type Profile struct {
	// ZonePrefix comes before a scenario's name for a zone, such as a.
	ZonePrefix string
	// MultiZone is set if one group can span zones.
	MultiZone bool
	// Bounds is set if the cloud stores a group's minimum and maximum. Your routes decide whether it enforces them.
	Bounds bool
	// Victim says who goes when the target is lowered and no server is named: scenarios.Oldest, Random or,
	// by default, Newest.
	Victim string
	// Repair is how long the cloud takes to replace a server that has vanished. With 0 it lowers the target instead.
	Repair time.Duration
	// Hidden are the starts of the names of the user's own variables, such as credentials, that no autoscaler may see.
	Hidden []string
	// Env holds the variables, as NAME=VALUE, that an autoscaler gets on this cloud.
	Env []string
	// CloudConfig is the text of the file that cluster-autoscaler's --cloud-config names.
	CloudConfig string
	// DeclaresGroups is set if the API tells cluster-autoscaler which groups to manage. Otherwise it gets --nodes.
	DeclaresGroups bool
}

// Launch is a server that is about to start.
type Launch struct {
	// Group is its group's name, and Zone the cloud's name for its zone.
	Group, Zone string
	// Serial counts the run's servers from 1. UUID differs for each of them too.
	Serial int
	UUID   string
}

// Identity is what the cloud calls a server, and what its Node registers with. No two servers may share
// an ID, a NodeName or a ProviderID.
type Identity struct {
	ID, NodeName, ProviderID string
	// Labels are those that the cloud adds to the Node.
	Labels map[string]string
}

// Define returns a cloud for Start, Register and command.Main. It panics if the spec is incomplete.
func Define(spec Spec) Cloud {
	routes, err := newRouter(spec.Routes)
	err = errors.Join(spec.check(), err)
	if err != nil {
		panic(fmt.Sprintf("fake.Define: %v", err))
	}
	return cloud.Define(spec.profile(), func(w *world.World, _ *apiserver.API) *controller {
		return newController(w, &spec, routes)
	})
}

// Register lets every scenario of this program name a cloud from Define. Call it before the first
// is loaded, as in TestMain. It panics if another registered cloud has the same name.
func Register(on Cloud) {
	if err := registry.AddCloud(on); err != nil {
		panic(fmt.Sprintf("fake.Register: %v", err))
	}
}

var (
	validCloudName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	validOpName    = regexp.MustCompile(`^\w+(\.\w+)*$`)
)

func (s Spec) check() error {
	var problems []error
	require := func(holds bool, format string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	require(validCloudName.MatchString(s.Name), "the Name %q must be lower-case letters, digits and hyphens", s.Name)
	require(s.Name != "kube" && s.Name != "cloud", "the Name %q starts simrun's own operations; choose another", s.Name)
	require(len(s.Hosts) > 0 && len(s.Routes) > 0, "a cloud needs Hosts and Routes")
	for _, host := range s.Hosts {
		require(!strings.ContainsAny(host, ":/"), "the host %q must have no scheme, port or path", host)
	}
	require(s.Error != nil && s.Identify != nil, "a cloud needs Error and Identify")
	for i, r := range s.Routes {
		require(validOpName.MatchString(r.Op), "the Op %q must be words with dots between them, such as pools.list", r.Op)
		require(r.Serve != nil, "the route %s needs Serve", r.Op)
		require(strings.Contains(r.Pattern, " "), "the Pattern %q must start with a method, such as GET", r.Pattern)
		require(
			!slices.ContainsFunc(s.Routes[:i], func(o Route) bool { return o.Op == r.Op }),
			"two routes have the Op %s",
			r.Op,
		)
	}
	p := s.Profile
	orders := []string{scenarios.Newest, scenarios.Oldest, scenarios.Random}
	require(slices.Contains(orders, p.victim()), "the Victim %q must be one of %s", p.Victim, strings.Join(orders, ", "))
	require(p.Repair >= 0, "Repair cannot be negative")
	require(p.Bounds || !p.DeclaresGroups, "DeclaresGroups needs Bounds, since the autoscaler has no other source of them")
	return errors.Join(problems...)
}

func (p Profile) victim() string { return cmp.Or(p.Victim, scenarios.Newest) }

func (s Spec) operation(r Route) catalog.Op {
	return catalog.Op{Name: s.Name + "." + r.Op, Write: !r.Reads && !strings.HasPrefix(r.Pattern, "GET "), Cloud: true}
}

func (s Spec) profile() catalog.Cloud {
	p := s.Profile
	profile := catalog.Cloud{
		Name: s.Name, Custom: true, Naming: nodeshape.Naming{ZonePrefix: p.ZonePrefix}, ProviderIDScheme: s.Name,
		Bounds: p.Bounds, MultiZone: p.MultiZone, TemplateSizes: true, FalseReads: true,
		Access:   catalog.Access{Hidden: p.Hidden, Credentials: p.Env},
		Provider: catalog.Provider{Config: p.CloudConfig, SelfDeclaring: p.DeclaresGroups},
	}
	for _, r := range s.Routes {
		profile.Ops = append(profile.Ops, s.operation(r))
	}
	return profile
}
