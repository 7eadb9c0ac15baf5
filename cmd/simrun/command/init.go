package command

import (
	"cmp"
	_ "embed" // For the first scenario.
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/cmd/simrun/internal/importer"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/load/scenariopath"
	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

//go:embed first_scenario.yaml
var firstScenario string

type initFlags struct {
	importer.Options
	from  []string
	out   string
	force bool
}

func initCommand() *cobra.Command {
	f := &initFlags{}
	cmd := &cobra.Command{
		Use:   "init [--from FILE...] [flags]",
		Short: "Write a first scenario, or import your cluster",
		Long: `With --from, each FILE holds kubectl's YAML or JSON (nodes, pods and their controllers, disruption
budgets, storage, the autoscaler's ConfigMaps, Cluster API's groups), the output of aws autoscaling
describe-auto-scaling-groups, or an Escalator config, and - is standard input.
No Secret and no environment value is copied.`,
		Example: `  simrun init --cloud gce
  kubectl get nodes,pods,pdb,pvc,pv -A -o json | simrun init --from - --out prod.yaml`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Cloud, "cloud", "", "simulate this `CLOUD` (default aws, or with --from the cluster's)")
	flags.StringArrayVar(&f.from, "from", nil, "import the cluster in this `FILE`, and those that follow it")
	flags.StringSliceVar(&f.GroupLabels, "group-label", nil, "take a node's group from the label with this `KEY`")
	flags.StringVar(&f.out, "out", "scenario.yaml", "write to this `FILE`, or with - to standard output")
	flags.BoolVar(&f.force, "force", false, "replace the file if it exists")
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	if f.Cloud != "" {
		named, err := registry.Catalog().FindCloud(f.Cloud)
		if err != nil {
			return err
		}
		f.Cloud = named.Name
	}
	switch {
	case len(f.from) == 0 && len(args) > 0:
		return fmt.Errorf("say what %q is: --cloud, --from or --out", args[0])
	case len(f.from) == 0 && len(f.GroupLabels) > 0:
		return errors.New("--group-label needs --from")
	case f.out == "":
		return errors.New("--out is empty")
	}
	// Before a long import, and again after it.
	if err := f.checkOut(); err != nil {
		return err
	}
	text := []byte(strings.Replace(firstScenario, "CLOUD", cmp.Or(f.Cloud, scenarios.AWS), 1))
	if len(f.from) > 0 {
		imported, err := f.importCluster(cmd, slices.Concat(f.from, args))
		if err != nil {
			return err
		}
		text = imported
	}
	if err := f.checkOut(); err != nil {
		return err
	}
	if err := f.write(cmd.OutOrStdout(), text); err != nil {
		return exit{exitHarness, "could not write the scenario: " + err.Error()}
	}
	return f.validate(cmd.ErrOrStderr(), text)
}

func (f *initFlags) write(stdout io.Writer, text []byte) error {
	if f.out == "-" {
		_, err := stdout.Write(text)
		return err
	}
	if err := atomicfile.WriteBytes(f.out, text); err != nil {
		return err
	}
	fmt.Fprintln(stdout, prose.Printable("wrote "+f.out+"; run it with: simrun "+shellQuote(f.out)))
	return nil
}

func (f *initFlags) checkOut() error {
	if _, err := os.Lstat(f.out); err == nil && !f.force && f.out != "-" {
		return fmt.Errorf("%s exists; give another --out, or --force to replace it", f.out)
	}
	return nil
}

func (f *initFlags) importCluster(cmd *cobra.Command, paths []string) ([]byte, error) {
	var dump importer.Dump
	for _, path := range paths {
		if err := readDump(cmd, &dump, path); err != nil {
			return nil, err
		}
	}
	imported, err := dump.Import(f.Options)
	if err != nil {
		return nil, err
	}
	nodes, sc := 0, imported.Scenario
	for _, g := range sc.Groups {
		nodes += g.Size
	}
	w := cmd.ErrOrStderr()
	fmt.Fprintf(
		w,
		"imported %s in %s on %s, and %s. What differs from the cluster:\n",
		prose.Plural(
			nodes,
			"node",
		),
		prose.Plural(len(sc.Groups), "group"),
		sc.Cloud,
		prose.Plural(imported.Workloads, "workload"),
	)
	for _, note := range imported.Notes {
		fmt.Fprintln(w, "  -", prose.Printable(note))
	}
	return imported.YAML()
}

func readDump(cmd *cobra.Command, dump *importer.Dump, path string) error {
	input := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if errors.Is(err, os.ErrNotExist) {
			return scenariopath.NotFound(path)
		} else if err != nil {
			return err
		}
		defer file.Close()
		input = file
	}
	// A read cannot be cancelled, so Ctrl-C leaves it behind.
	done := make(chan error, 1)
	go func() { done <- dump.Read(input) }()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case err := <-done:
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
}

// validate points at what a cluster has and a scenario may not, in the file where it can be mended.
func (f *initFlags) validate(w io.Writer, text []byte) error {
	cat := vocabulary()
	cat.Checks = append(cat.Checks, func(sc *scenarios.Scenario) []catalog.Problem {
		_, problems := new(selection).plan(sc)
		return problems
	})
	_, warnings, err := scenariofile.Load(f.out, text, cat)
	var mistakes scenariofile.Mistakes
	errors.As(err, &mistakes)
	for _, d := range slices.Concat(mistakes, warnings) {
		fmt.Fprintln(w, prose.Printable(d.String()))
	}
	if err != nil {
		return errors.New("the scenario will not run until that is mended")
	}
	return nil
}
