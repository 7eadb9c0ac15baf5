package escalatorconf

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// Flags are Escalator's own command-line flags.
type Flags struct {
	ScanInterval  time.Duration
	DryMode       bool
	LogLevel      int
	AssumeRoleARN string
	// Unused holds those that matter only to Escalator's main function, as they were given.
	Unused []string
}

func parseFlags(args []string) (Flags, []catalog.Problem) {
	var f Flags
	set := pflag.NewFlagSet("escalator", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.DurationVar(&f.ScanInterval, "scaninterval", time.Minute, "")
	set.BoolVar(&f.DryMode, "drymode", false, "")
	set.IntVarP(&f.LogLevel, "loglevel", "v", 4, "")
	set.StringVar(&f.AssumeRoleARN, "aws-assume-role-arn", "", "")
	provider := set.String("cloud-provider", scenarios.AWS, "")
	// simrun replaces these two, which connect it.
	set.String("nodegroups", "", "")
	set.String("kubeconfig", "", "")
	const unused = "unused"
	set.Bool("leader-elect", false, unused)
	for _, name := range []string{"logfmt", "address", "leader-elect-config-namespace", "leader-elect-config-name"} {
		set.String(name, "", unused)
	}
	for _, name := range []string{"leader-elect-lease-duration", "leader-elect-renew-deadline", "leader-elect-retry-period"} {
		set.Duration(name, 0, unused)
	}

	var problems []catalog.Problem
	for i := 0; i < len(args); i++ {
		path, item := fmt.Sprintf("autoscaler.args[%d]", i), args[i:i+1]
		if i == 0 && !strings.HasPrefix(args[i], "-") {
			continue // The command itself, pasted with its flags.
		}
		if i+1 < len(args) && !strings.Contains(args[i], "=") && !strings.HasPrefix(args[i+1], "-") {
			item = args[i : i+2]
			i++
		}
		if name, negated := strings.CutPrefix(item[0], "--no-"); negated && set.Lookup(name) != nil {
			item = append([]string{"--" + name + "=false"}, item[1:]...)
		}
		before, providerBefore := f, *provider
		complaint := ""
		switch err := set.Parse(item); {
		case err != nil:
			complaint = err.Error() + "; Escalator's flags are " + names(set)
		case set.NArg() > 0:
			complaint = fmt.Sprintf("%q is not a flag", set.Arg(0))
		case f.ScanInterval <= 0 && f.ScanInterval != before.ScanInterval:
			complaint = "--scaninterval must be above zero"
		case (f.LogLevel < 0 || f.LogLevel > 5) && f.LogLevel != before.LogLevel:
			complaint = "--loglevel must be from 0 to 5"
		case *provider != scenarios.AWS && *provider != providerBefore:
			complaint = "Escalator's only cloud provider is aws"
		}
		if complaint != "" {
			problems = append(problems, catalog.Problem{Path: path, Message: complaint})
			continue
		}
		name, _, _ := strings.Cut(strings.TrimLeft(item[0], "-"), "=")
		if flag := set.Lookup(name); flag != nil && flag.Usage == unused {
			f.Unused = append(f.Unused, strings.Join(item, " "))
		}
	}
	return f, problems
}

func names(set *pflag.FlagSet) string {
	var all []string
	set.VisitAll(func(flag *pflag.Flag) { all = append(all, "--"+flag.Name) })
	return strings.Join(all, ", ")
}
