package command

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
)

var errNoBinary = errors.New(
	"--cover needs --binary or --image; for an autoscaler that runs in-process, use go test -cover",
)

// findCode lists the binary's own code, by way of a scenario that it can run. If its lines cannot be
// followed, it says why and goes on without.
func (f *runFlags) findCode(stderr io.Writer, sc *scenarios.Scenario) {
	plan, err := planFor(workers.Job{Scenario: sc, Binaries: f.programs})
	if err == nil && plan.Code == nil {
		err = errors.New("the scenario has no autoscaler")
	}
	if err == nil {
		f.code, err = plan.Code()
	}
	if err != nil {
		fmt.Fprintf(stderr, "simrun: the lines of %s cannot be followed: %v\n", prose.Printable(f.programs[0].Path), err)
	}
}

// cover adds the lines that were reached to the report, prints them, and writes their profile to a file.
func (o *output) cover(code source.Code, file string) error {
	if len(code) == 0 {
		return nil
	}
	for _, p := range code.Packages() {
		o.report.Code = append(o.report.Code, reports.PackageCoverage(p))
	}
	printCoverage(o.remarks(), code)
	var unentered strings.Builder
	printUnentered(io.MultiWriter(&unentered, o.remarks()), code)
	o.html.Covered += unentered.String()
	if file == "" {
		return nil
	}
	return atomicfile.Write(file, code.WriteProfile)
}

// shown is how many packages and functions are printed.
const shown = 12

func printCoverage(w io.Writer, code source.Code) {
	entered := slices.DeleteFunc(code.Packages(), func(p source.Package) bool { return !p.Entered() })
	slices.SortStableFunc(entered, func(a, b source.Package) int { return b.Lines - a.Lines })
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Lines reached, in the largest packages that ran")
	for _, p := range entered[:min(len(entered), shown)] {
		fmt.Fprintf(table, "  %d%%\t%d of %d\t%s\n", 100*p.Reached/p.Lines, p.Reached, p.Lines, prose.Printable(p.Package))
	}
	_ = table.Flush() // The summary that follows reports a broken output.
}

func printUnentered(w io.Writer, code source.Code) {
	table, unentered := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), code.Unentered()
	for i, f := range unentered[:min(len(unentered), shown)] {
		if i == 0 {
			fmt.Fprintln(table, "The largest functions there that were never entered")
		}
		place := fmt.Sprintf("%s\t%s:%d", prose.Printable(f.Name), prose.Printable(path.Base(f.File)), f.Lines[0])
		fmt.Fprintf(table, "  %s\t%s\n", prose.Plural(len(f.Lines), "line"), place)
	}
	_ = table.Flush() // The summary that follows reports a broken output.
}
