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
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Spec describes a cloud of your own: groups of like servers behind an HTTP API. simrun keeps the servers and
// injects the faults. You translate the API.
//
// Many runs share one Spec, so its functions must keep their state with Store, and must not read the real clock.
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
	// Switches hold what you could not check against the real service.
	Switches []Switch
}

// Switch is a choice that a scenario makes under model, and that a route reads with Request.Switch.
type Switch struct {
	// Name comes after the cloud's name and a dot.
	Name string
	// Default is one of Values. Without those it is true, false or a duration, and so is the switch.
	Default string
	Values  []string
	Doc     string
}

// Route is one operation of the API. A request that matches no route ends the run.
type Route struct {
	// Op is its name in scenarios and stories, after the cloud's name and a dot.
	Op string
	// Pattern is one of http.ServeMux, with a method, such as "DELETE /pools/{group}/nodes/{server}". The
	// wildcard group is a group's name, and server is a server's ID.
	Pattern string
	// When, if not nil, tells apart the routes that share a Pattern: see Query and Header. The first that fits serves.
	When func(*Request) bool
	// Reads is set on a route that changes nothing, though its method is not GET. Writes is set on a GET that does.
	Reads, Writes bool
	// FailsLater is set on a write that reports its outcome in an Operation, so that the effect failLater can hit it.
	FailsLater bool
	// Group returns the name of the group that a request is about, where the path does not tell. It may be nil.
	Group func(*Request) string
	// Summary, if not nil, says what a request asks for, in place of its query and body. Leave out what a client
	// makes up, such as a signature or a name, since that would keep a run from repeating.
	Summary func(*Request) string
	Serve   func(*Request) Reply
}

// Query is a Route.When for the requests that have a parameter with that value.
func Query(name, value string) func(*Request) bool {
	return func(r *Request) bool { return r.URL.Query().Get(name) == value }
}

// Header is a Route.When for the requests that have a header with that value.
func Header(name, value string) func(*Request) bool {
	return func(r *Request) bool { return r.Header.Get(name) == value }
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
	// NoTarget is set if the cloud stores no size for a group, so that a client launches each server with Group.Launch.
	// Its Target is then the number of its servers that are not Deleting.
	NoTarget bool
	// Without lists the verbs that cannot happen on this cloud, such as deleteGroup. A scenario that has one is
	// refused, and an exploration leaves them out.
	Without []string
	// Hidden are the starts of the names of variables, such as credentials, that no autoscaler may inherit from the
	// user. A scenario can still set them.
	Hidden []string
	// Env holds the variables, as NAME=VALUE, that an autoscaler gets on this cloud.
	Env []string
	// CloudConfig is the text of the file that cluster-autoscaler's --cloud-config names.
	CloudConfig string
	// DeclaresGroups is set if the API tells cluster-autoscaler which groups to manage. Otherwise it gets --nodes.
	DeclaresGroups bool
	// GroupID returns what follows MIN:MAX: in --nodes. If it is nil, that is the group's name.
	GroupID func(GroupSpec) string
	// Discovery is the provider's form of --node-group-auto-discovery.
	Discovery Discovery
	// Configure derives what the autoscaler needs from a scenario's groups, with those that its timeline creates.
	// An error says why the provider cannot have them, and skips the scenario.
	Configure func([]GroupSpec) (Setup, error)
}

// Launch is a server that is about to start.
type Launch struct {
	// Group is its group's name, and Zone the cloud's name for its zone.
	Group, Zone string
	// Name is the one that Group.Launch was given. It is empty if the cloud is to choose one.
	Name string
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
		require(!r.Reads || !r.Writes, "the route %s cannot have both Reads and Writes", r.Op)
		require(!r.FailsLater || r.writes(), "the route %s only reads, so it cannot fail later", r.Op)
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
	require(!p.NoTarget || p.Repair == 0, "a cloud with NoTarget has nothing to Repair towards")
	require(
		p.Discovery.Form == "" && p.Discovery.Parse == nil ||
			strings.Contains(p.Discovery.Form, ":") && p.Discovery.Parse != nil,
		"Discovery needs Parse, and a Form with a colon, such as pool:tag=KEY",
	)
	var verbs []string
	for _, verb := range scenariofile.Verbs() {
		verbs = append(verbs, verb.Name)
	}
	for _, verb := range p.Without {
		require(slices.Contains(verbs, verb), "Without has the unknown verb %q; %s", verb, prose.Suggest(verb, verbs))
	}
	for i, sw := range s.Switches {
		repeated := slices.ContainsFunc(s.Switches[:i], func(o Switch) bool { return o.Name == sw.Name })
		require(validOpName.MatchString(sw.Name) && !repeated, "the switch %q needs a Name of its own, in one word", sw.Name)
		require(sw.hasDefault(), "the Default of %s must be one of its Values, or else true, false or a duration", sw.Name)
	}
	return errors.Join(problems...)
}

func (s Switch) hasDefault() bool {
	if len(s.Values) > 0 {
		return slices.Contains(s.Values, s.Default)
	}
	_, err := time.ParseDuration(s.Default)
	return err == nil || s.Default == "true" || s.Default == "false"
}

func (r Route) writes() bool { return r.Writes || !r.Reads && !strings.HasPrefix(r.Pattern, "GET ") }

func (p Profile) victim() string { return cmp.Or(p.Victim, scenarios.Newest) }

func (s Spec) operation(r Route) catalog.Op {
	return catalog.Op{Name: s.Name + "." + r.Op, Write: r.writes(), Cloud: true}
}

func (s Spec) profile() catalog.Cloud {
	p := s.Profile
	profile := catalog.Cloud{
		Name: s.Name, Custom: true, Naming: p.naming(), ProviderIDScheme: s.Name,
		Bounds: p.Bounds, MultiZone: p.MultiZone, TemplateSizes: true, FalseReads: !p.NoTarget, Without: p.Without,
		Access:   catalog.Access{Hidden: p.Hidden, Credentials: p.Env},
		Provider: p.provider(),
	}
	for _, r := range s.Routes {
		profile.Ops = append(profile.Ops, s.operation(r))
		profile.FailsLater = profile.FailsLater || r.FailsLater
	}
	for _, sw := range s.Switches {
		sw.Name = s.Name + "." + sw.Name
		profile.Switches = append(profile.Switches, catalog.Switch(sw))
	}
	return profile
}
