package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/internal/load/scenariopath"
	"github.com/simrun/simrun/internal/registry"
)

// addCompletions has the shell offer the values of flags, and the built-in scenarios.
func addCompletions(root *cobra.Command) {
	for _, cmd := range append(root.Commands(), root) {
		values := map[string]func() []string{
			"autoscaler": func() []string { return slices.Sorted(maps.Keys(inProcess)) },
			"cloud":      func() []string { return registry.Catalog().CloudNames() },
			"defect":     defectNames,
			"fail-on":    func() []string { return conditions },
			"format":     func() []string { return formats },
			"invariant":  invariantNames,
		}
		if cmd.Name() == "compare" {
			values["format"] = func() []string { return slices.Sorted(maps.Keys(comparisonFormats)) }
		}
		for flag, list := range values {
			// It fails on a command without the flag.
			_ = cmd.RegisterFlagCompletionFunc(
				flag,
				func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
					return list(), cobra.ShellCompDirectiveNoFileComp
				},
			)
		}
		if cmd.Flags().Lookup("match") != nil {
			cmd.ValidArgsFunction = completePath
		}
	}
}

func completePath(_ *cobra.Command, _ []string, typed string) (paths []string, _ cobra.ShellCompDirective) {
	if !strings.HasPrefix(typed, scenariopath.Builtin) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	files, _ := scenariopath.Reader{}.Read(scenariopath.Builtin) // It is embedded.
	for _, f := range files {
		if strings.HasPrefix(f.Name, typed) {
			paths = append(paths, f.Name)
		}
	}
	return paths, cobra.ShellCompDirectiveNoFileComp
}
