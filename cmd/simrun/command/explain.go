package command

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/docs"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/invariants"
)

func explainCommand() *cobra.Command {
	var names []string
	for _, invariant := range invariants.List() {
		names = append(names, invariant.Name)
	}
	return &cobra.Command{
		Use:       "explain INVARIANT",
		Short:     "Say what an invariant promises, with a failing example and its exceptions",
		Example:   "  simrun explain only-chosen-victims",
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(`explain takes the name of one invariant; "simrun list invariants" has them all`)
			} else if !slices.Contains(names, args[0]) {
				return fmt.Errorf("unknown invariant %q; %s", args[0], prose.Suggest(args[0], names))
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s", args[0], docs.Invariant(args[0]))
			return err
		},
	}
}
