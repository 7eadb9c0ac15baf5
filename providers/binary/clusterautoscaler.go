package binary

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/access"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/scenarios"
)

const cloudConfigFile = "cloud.conf"

// connectingFlags lead to the user's own cluster, or take the log elsewhere.
var connectingFlags = []string{
	"aws-use-static-instance-list", "cloud-config", "cloud-provider", "clusterapi-cloud-config-authoritative",
	"kubeconfig", "kubernetes", "log-dir", "log-file", "log_dir", "log_file", "logtostderr",
}

func (b *Binary) clusterAutoscaler(sc *scenarios.Scenario) (*launch, error) {
	name := caflags.ProviderOf(sc)
	if !slices.Contains(b.clouds, name) {
		reason := "this cluster-autoscaler was built without the " + name + " provider"
		if len(b.clouds) > 0 {
			reason += "; it has " + strings.Join(b.clouds, ", ")
		}
		return nil, &autoscaler.Skip{Reason: reason}
	}
	flags, err := caflags.ParseForUpstream(sc)
	if err != nil {
		return nil, err
	}
	setup, err := access.Configure(sc)
	if err != nil {
		return nil, err
	}
	l := &launch{plan: autoscaler.Plan{Policy: flags.Policy, Warnings: flags.Warnings}, spec: surroundings(sc.Cloud)}
	l.spec.Env = append(l.spec.Env, setup.Env...)
	l.spec.Refusal = refusal(b.kind)
	if b.version == "" {
		l.spec.VersionIn = loggedVersion
	}

	replaced := connectingFlags
	ours := []string{"--cloud-provider=" + name, "--kubeconfig=" + inDir(kubeconfigFile)}
	unlessGiven := func(name, value string) {
		if _, given := flags.Lookup(name); !given {
			ours = append(ours, "--"+name+"="+value)
		}
	}
	// Renewing a lease every two seconds would be most of a run that has no use for it.
	unlessGiven("leader-elect", strconv.FormatBool(sc.Autoscaler.Replicas > 0))
	// From this level it logs its version and its decisions.
	unlessGiven("v", "1")
	// Our own label differs between any two groups, so none would ever look alike.
	balances, _ := flags.Lookup("balance-similar-node-groups")
	if _, byLabel := flags.Lookup("balancing-label"); balances != "" && !byLabel {
		ours = append(ours, "--balancing-ignore-label="+wellknown.GroupLabel)
	}
	provider := flags.Provider()
	provider.Config = setup.Config
	for _, flag := range provider.Flags {
		name, _, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		ours, replaced = append(ours, flag), append(slices.Clip(replaced), name)
	}
	if own, _ := flags.Lookup("cloud-config"); sc.Autoscaler.Files[own] != "" {
		ours = append(ours, "--cloud-config="+own)
	} else if provider.Config != "" {
		ours = append(ours, "--cloud-config="+inDir(cloudConfigFile))
		l.spec.Files[cloudConfigFile] = []byte(provider.Config)
	}
	for _, flag := range flags.Given {
		if !slices.Contains(replaced, flag.Name) {
			l.spec.Args = append(l.spec.Args, flag.String())
		}
	}
	l.spec.Args = slices.Concat(l.spec.Args, flags.GroupArgs(), ours)
	return l, nil
}

var versionLine = regexp.MustCompile(`Cluster Autoscaler (?:cluster-autoscaler-)?(v?\d[^\s"\\]*)`)

func loggedVersion(line string) string {
	if match := versionLine.FindStringSubmatch(line); match != nil {
		return prose.Release(match[1])
	}
	return ""
}
