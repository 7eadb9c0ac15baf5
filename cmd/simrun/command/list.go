package command

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/load/scenariopath"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// table is a heading and then its rows.
type table [][]string

var listings = map[string]func(catalog.Catalog) table{
	"defects":    listDefects,
	"goals":      listGoals,
	"incidents":  listIncidents,
	"invariants": listInvariants,
	"ops":        listOps,
	"scenarios":  listScenarios,
	"switches":   listSwitches,
	"verbs":      listVerbs,
}

func listCommand() *cobra.Command {
	topics := slices.Sorted(maps.Keys(listings))
	return &cobra.Command{
		Use:       "list " + strings.Join(topics, "|"),
		Short:     "List the built-in scenarios and incidents, or the words that a scenario can use",
		ValidArgs: topics,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("list takes one of %s", strings.Join(topics, ", "))
			}
			list, ok := listings[args[0]]
			if !ok {
				return fmt.Errorf("cannot list %q; %s", args[0], prose.Suggest(args[0], topics))
			}
			w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, row := range list(vocabulary()) {
				for i, cell := range row {
					row[i] = cmp.Or(strings.Join(strings.Fields(cell), " "), "-")
				}
				fmt.Fprintln(w, strings.Join(row, "\t"))
			}
			return w.Flush()
		},
	}
}

func listDefects(cat catalog.Catalog) table {
	rows := table{{"NAME", "CLOUD", "SOURCE", "WHAT THE REFERENCE THEN DOES"}}
	for _, d := range cat.Defects {
		rows = append(rows, []string{d.Name, d.Cloud, d.Source, d.Summary})
	}
	return rows
}

func listGoals(cat catalog.Catalog) table {
	rows := table{{"NAME", "SETTINGS", "PROMISE"}}
	for _, g := range cat.Goals {
		rows = append(rows, []string{g.Name, strings.Join(g.Settings, ", "), g.Promise})
	}
	return rows
}

func listInvariants(cat catalog.Catalog) table {
	rows := table{{"NAME", "SETTINGS", "PROMISE"}}
	for _, i := range cat.Invariants {
		rows = append(rows, []string{i.Name, strings.Join(i.Settings, ", "), i.Promise})
	}
	return rows
}

func listOps(cat catalog.Catalog) table {
	clouds := map[catalog.Op][]string{}
	for _, cloud := range cat.Clouds {
		for _, op := range cloud.Ops {
			clouds[op] = append(clouds[op], cloud.Name)
		}
	}
	rows := table{}
	for op, names := range clouds {
		class := "read"
		if op.Write {
			class = "write"
		}
		if op.Cloud {
			class = "cloud." + class
		}
		rows = append(rows, []string{op.Name, class, strings.Join(names, ", ")})
	}
	slices.SortFunc(rows, slices.Compare)
	return append(table{{"OP", "CLASS", "CLOUDS"}}, rows...)
}

// wholeCorpus has Karpenter's scenarios too, which "builtin:" leaves out.
func wholeCorpus() (all []*scenarios.Scenario) {
	for _, path := range []string{scenariopath.Builtin, scenariopath.ForKarpenter} {
		part, _, _ := scenariopath.Load(path) // They are part of the program, and tested.
		all = append(all, part...)
	}
	return all
}

func listScenarios(catalog.Catalog) table {
	rows := table{{"NAME", "CLOUD", "AUTOSCALER", "TAGS", "DESCRIPTION"}}
	for _, sc := range wholeCorpus() {
		rows = append(rows, []string{sc.Name, sc.Cloud, sc.Autoscaler.Kind, strings.Join(sc.Tags, ", "), sc.Description})
	}
	return rows
}

func listSwitches(cat catalog.Catalog) table {
	rows := table{{"NAME", "DEFAULT", "CHOICES", "MEANING"}}
	seen := map[string]bool{}
	for _, cloud := range cat.Clouds {
		for _, s := range cloud.Switches {
			if !seen[s.Name] {
				seen[s.Name], rows = true, append(rows, []string{s.Name, s.Default, strings.Join(s.Values, ", "), s.Doc})
			}
		}
	}
	return rows
}

func listVerbs(catalog.Catalog) table {
	rows := table{{"VERB", "WHAT HAPPENS, AND FIELDS"}}
	for _, v := range scenariofile.Verbs() {
		rows = append(rows, []string{v.Name, v.Doc + " {" + strings.Join(v.Usage, ", ") + "}"})
	}
	return rows
}
