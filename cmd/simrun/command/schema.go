package command

import (
	"github.com/spf13/cobra"

	"github.com/simrun/simrun/internal/load/scenariofile"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print a JSON Schema of scenario files, for editors", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return scenariofile.WriteSchema(cmd.OutOrStdout(), vocabulary())
		},
	}
}
