package binary

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/scenarios"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/providers/binary/internal/supervisor"
)

var (
	// reserved matches the variables that keep a program on the clock and inside the simulation.
	reserved = regexp.MustCompile(
		`(?i)^(.*_proxy|ssl_cert_.*|ld_.*|go(maxprocs|debug|traceback)|kubernetes_.*|simrun_.*)$`,
	)
	// connecting matches those of a cloud's own variables that say where, or as whom, to connect.
	connecting = regexp.MustCompile(
		`ENDPOINT|URL|HOST|REGION|PROFILE|ROLE|TOKEN|KEY|SECRET|PASSWORD|CREDENTIAL|CERT|BUNDLE|FILE|METADATA|CLOUD|AUTH`)
)

// addEnv adds the scenario's variables, but for those that would displace what connects the program.
func (l *launch) addEnv(sc *scenarios.Scenario) {
	for _, name := range slices.Sorted(maps.Keys(sc.Autoscaler.Env)) {
		if !displaces(l.spec, name) {
			l.spec.Env = append(l.spec.Env, name+"="+sc.Autoscaler.Env[name])
			continue
		}
		l.plan.Warnings = append(l.plan.Warnings, catalog.Problem{
			Path: "autoscaler.env." + name, Warning: true,
			Message: name + " is not passed on, since it could lead the program away from the simulation",
		})
	}
}

func displaces(spec supervisor.Spec, name string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	// simrun cannot tell what the variables of another module's cloud mean, and its author can.
	ofCloud := func(c catalog.Cloud) bool { return !c.Custom && slices.ContainsFunc(c.Access.Hidden, starts) }
	return reserved.MatchString(name) ||
		connecting.MatchString(name) && slices.ContainsFunc(registry.Catalog().Clouds, ofCloud) ||
		slices.ContainsFunc(spec.Environment(), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}
