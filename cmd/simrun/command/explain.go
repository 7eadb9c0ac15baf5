package command

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/docs"
	"github.com/simrun/simrun/internal/prose"
)

func explainCommand() *cobra.Command {
	names := invariantNames()
	for _, goal := range vocabulary().Goals {
		names = append(names, goal.Name)
	}
	return &cobra.Command{
		Use:       "explain NAME",
		Short:     "Say what a goal or an invariant promises, with an example",
		Example:   "  simrun explain only-chosen-victims",
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(`explain takes the name of one goal or invariant; see "simrun list goals" and "simrun list invariants"`)
			} else if !slices.Contains(names, args[0]) {
				return fmt.Errorf("unknown goal or invariant %q; %s", args[0], prose.Suggest(args[0], names))
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s", args[0], docs.Section(args[0]))
			return err
		},
	}
}
