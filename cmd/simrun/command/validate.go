package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/internal/prose"
)

func validateCommand() *cobra.Command {
	s := &selection{}
	cmd := &cobra.Command{
		Use:   "validate PATH... [flags] [-- AUTOSCALER FLAGS]",
		Short: "Check scenarios without running them",
		RunE: func(cmd *cobra.Command, args []string) error {
			selected, err := s.load(cmd, args)
			if err != nil {
				return err
			}
			for _, p := range selected {
				if p.skip != "" {
					fmt.Fprintln(cmd.OutOrStdout(), prose.Printable("would skip "+p.job.Scenario.Name+": "+p.skip))
				}
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "ok:", prose.Plural(len(selected), "scenario"))
			return err
		},
	}
	s.addFlags(cmd.Flags())
	return cmd
}
