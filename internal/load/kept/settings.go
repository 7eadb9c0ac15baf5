package kept

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

// Withheld stands in for the value of a flag or a variable.
const Withheld = "withheld"

// readSettings lists the flags of the known autoscalers that take text, and whose text changes a run. A variable goes
// by the flag of its name, as FEATURE_GATES does.
var readSettings = strings.Fields(`
	balancing-ignore-label balancing-label bypassed-scheduler-names allowed-scheduler-names cloud-provider
	cluster-snapshot-type estimator expander gpu-total ignore-taint namespace node-group-auto-discovery nodes
	startup-taint startup-taint-prefix status-config-map-name status-taint leader-elect-resource-lock
	leader-elect-resource-name logging-format vmodule stderrthreshold kube-api-content-type kubeconfig
	feature-gates interruption-queue log-level min-values-policy preference-policy
	logfmt leader-elect-config-name leader-elect-config-namespace
	arm-vm-type azure-vm-type capi-group capi-version capi-scale-zero-default-arch`)

var (
	amount    = regexp.MustCompile(`^[+-]?(\d{0,10}\.?\d{1,10}([KMGT]i?B?|k|%|[nuµm]?s|m|h|d)?)$|^(\d{1,4}[hms]){2,3}$`)
	switched  = regexp.MustCompile(`^(?i:true|false|on|off|yes|no)$`)
	sensitive = regexp.MustCompile(`(?i)token|secret|passw|credential|(\b|_)(key|pin|pass)(\b|_)`)
	flagStart = regexp.MustCompile(`^--?[a-zA-Z]`)
	// subcommand matches a word such as serve, ahead of a program's flags.
	subcommand = regexp.MustCompile(`^[a-z][a-z-]{0,19}$`)
)

// Settings decides which values of an autoscaler's flags and variables may be shown.
type Settings struct {
	// public holds the names that the scenario says may be, and names those that it gives to its own parts.
	public, names map[string]bool
}

// SettingsOf returns the rules for a scenario's autoscaler.
func SettingsOf(sc *scenarios.Scenario) Settings {
	s := Settings{map[string]bool{}, map[string]bool{Withheld: true, sc.Cloud: true}}
	for _, name := range sc.Public {
		s.public[strings.TrimLeft(name, "-")] = true
	}
	for _, g := range sc.AllGroups() {
		s.names[g.Name] = true
		for _, zone := range g.Zones {
			s.names[zone] = true
		}
	}
	for _, a := range sc.Programs() {
		for name := range a.Files {
			s.names[name] = true
		}
	}
	for _, w := range sc.Workloads {
		s.names[w.Name] = true
	}
	for _, o := range sc.Objects {
		s.names[o.Metadata.Name], s.names[o.Metadata.Namespace] = true, true
	}
	return s
}

// Shows reports whether the value of a flag or a variable may be shown: if a known autoscaler reads it, or if it
// is made only of switches, amounts and the scenario's own names.
func (s Settings) Shows(name, value string) bool {
	name = strings.TrimLeft(name, "-")
	if s.public[name] || slices.Contains(readSettings, strings.ReplaceAll(strings.ToLower(name), "_", "-")) {
		return true
	}
	words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(",:= ", r) })
	return !slices.ContainsFunc(words, func(word string) bool {
		return !s.names[word] && !switched.MatchString(word) && (!amount.MatchString(word) || sensitive.MatchString(name))
	})
}

// secret is a value that may not be shown.
type secret struct {
	name, value string
	isFile      bool
}

// Args returns a command line with Withheld in place of each value that may not be shown.
func (s Settings) Args(args []string) []string {
	shown, _ := s.args(args)
	return shown
}

func (s Settings) args(args []string) (shown []string, secrets []secret) {
	shown = slices.Clone(args)
	// taker is the flag before, if it may take this argument for its value.
	taker, flagged := "", false
	for i, arg := range args {
		name, start, value := cmp.Or(taker, "args"), "", arg
		taker = ""
		if flagStart.MatchString(arg) {
			var given bool
			name, value, given = strings.Cut(arg, "=")
			start, flagged = name+"=", true
			if !given {
				taker = name
			}
		}
		if !s.Shows(name, value) && (flagged || !subcommand.MatchString(arg)) {
			shown[i], secrets = start+Withheld, append(secrets, secret{name, value, false})
		}
	}
	return shown, secrets
}

func (s Settings) autoscaler(a scenarios.Autoscaler) (_ scenarios.Autoscaler, secrets []secret) {
	// The descheduler reads its policy, which can only refer to a secret.
	isPolicy := func(name string) bool {
		return a.Kind == scenarios.KindDescheduler && slices.Contains(a.Args, "--policy-config-file="+name)
	}
	withhold := func(values map[string]string, isFile bool, shows func(name, value string) bool) map[string]string {
		values = maps.Clone(values)
		for name, value := range values {
			if !shows(name, value) {
				values[name], secrets = Withheld, append(secrets, secret{name, value, isFile})
			}
		}
		return values
	}
	a.Env = withhold(a.Env, false, s.Shows)
	a.Files = withhold(a.Files, true,
		func(name, text string) bool { return s.public[name] || isPolicy(name) || text == Withheld },
	)
	args, inArgs := s.args(a.Args)
	a.Args = args
	return a, append(secrets, inArgs...)
}
