package command

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/load/scenariopath"
	"github.com/simrun/simrun/internal/output/annotation"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// selection turns paths and flags into the scenarios to run, each with its autoscaler.
type selection struct {
	choice
	match string
	tags  []string
	// annotate also writes the files' mistakes as GitHub annotations.
	annotate bool
}

func (s *selection) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.match, "match", "", "take only the scenarios whose name matches `REGEXP`")
	flags.StringSliceVar(&s.tags, "tag", nil, "take only the scenarios with this `TAG`, or any of several")
	s.choice.addFlags(flags)
}

// planned is a scenario that is ready to run, with any seed.
type planned struct {
	job workers.Job
	// skip is why it will not run, if it will not.
	skip string
	// alone is set if its file holds no other scenario.
	alone bool
	// source is the file that it was read from.
	source scenariopath.File
	// command is the one that derived it from the file's scenario, if any, and picks the flags with which that
	// command makes it again. Origin is the name of the file's scenario.
	command, origin string
	picks           []string
	// judge, if set, has the last word on its result.
	judge func(sim.Result) sim.Result
}

// load reads and checks everything before anything runs, and prints each mistake and warning.
func (s *selection) load(cmd *cobra.Command, args []string) ([]planned, error) {
	return s.loadPaths(cmd, s.paths(cmd, args))
}

// paths takes the autoscaler's flags off the arguments.
func (s *selection) paths(cmd *cobra.Command, args []string) []string {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, s.extraArgs = args[:dash], args[dash:]
	}
	return args
}

func (s *selection) loadPaths(cmd *cobra.Command, args []string) ([]planned, error) {
	if len(args) == 0 {
		return nil, errors.New(`name a scenario file or a folder, or "builtin:" for the built-in ones; see --help`)
	}
	match, err := regexp.Compile(s.match)
	if err != nil {
		return nil, fmt.Errorf("--match: %w", err)
	}
	var commands []string
	for _, c := range cmd.Commands() {
		commands = append(commands, c.Name())
	}
	reader := scenariopath.Reader{Stdin: cmd.InOrStdin(), Commands: commands}
	files, err := reader.Read(args...)
	if err != nil {
		return nil, err
	}
	cat := vocabulary()
	if err := s.resolve(cmd.Context(), cmd.ErrOrStderr()); err != nil {
		return nil, err
	}
	if slices.Equal(args, []string{scenariopath.Builtin}) && s.programKind == scenarios.KindKarpenter {
		files, err = reader.Read(scenariopath.ForKarpenter)
		if err != nil {
			return nil, err
		}
	}

	var selected []planned
	var diagnostics []scenariofile.Diagnostic
	total, unsound := 0, 0
	for _, src := range files {
		first, inFile := len(selected), 0
		plan := func(sc *scenarios.Scenario) []catalog.Problem {
			inFile++
			tagged := len(s.tags) == 0 ||
				slices.ContainsFunc(s.tags, func(tag string) bool { return slices.Contains(sc.Tags, tag) })
			if !tagged || !match.MatchString(sc.Name) || !src.Wants(sc) {
				return nil
			}
			p, problems := s.plan(sc)
			p.source = src
			selected = append(selected, p)
			return problems
		}
		withPlan := cat
		withPlan.Checks = append(slices.Clone(cat.Checks), plan)
		_, warnings, err := scenariofile.Load(src.Name, src.Data, withPlan)
		var mistakes scenariofile.Mistakes
		if errors.As(err, &mistakes) {
			unsound++
		} else if len(selected) == first {
			warnings = nil
		}
		diagnostics = slices.Concat(diagnostics, mistakes, warnings)
		total += inFile
		if inFile == 1 && len(selected) > first {
			selected[first].alone = true
		}
	}
	for _, d := range diagnostics {
		fmt.Fprintln(cmd.ErrOrStderr(), prose.Printable(d.String()))
		if s.annotate {
			if err := annotationOf(d).Write(cmd.OutOrStdout()); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case unsound > 0:
		return nil, exit{code: exitBadInput}
	case len(selected) == 0 && total == 0:
		return nil, errors.New("nothing is selected: there is no scenario in " + strings.Join(args, ", "))
	case len(selected) == 0:
		return nil, fmt.Errorf("nothing is selected: --match and --tag leave none of %s", prose.Plural(total, "scenario"))
	}
	return selected, s.checkNames(selected)
}

// loadOnly loads the one scenario that the arguments select, which must be able to run.
func (s *selection) loadOnly(cmd *cobra.Command, args []string) (planned, error) {
	selected, err := s.load(cmd, args)
	if err != nil {
		return planned{}, err
	}
	return onlyOne(cmd, selected)
}

func onlyOne(cmd *cobra.Command, selected []planned) (planned, error) {
	if len(selected) > 1 {
		return planned{}, fmt.Errorf(
			"%s takes one scenario, and this is %d; choose one with --match",
			cmd.Name(),
			len(selected),
		)
	} else if selected[0].skip != "" {
		return planned{}, errors.New("the scenario cannot run: " + selected[0].skip)
	}
	return selected[0], nil
}

func annotationOf(d scenariofile.Diagnostic) annotation.Annotation {
	a := annotation.Annotation{
		Level: "error", File: d.File, Line: d.Line, Column: d.Column, Title: "simrun", Message: prose.Printable(d.Message),
	}
	if d.Warning {
		a.Level = "warning"
	}
	return a
}

// plan asks the autoscaler whether it can run the scenario.
func (s *selection) plan(sc *scenarios.Scenario) (planned, []catalog.Problem) {
	job, err := s.job(sc)
	var plan *autoscaler.Plan
	if err == nil {
		plan, err = planFor(job)
	}

	var problems []catalog.Problem
	var skip *autoscaler.Skip
	var misconfigured *autoscaler.Misconfigured
	switch {
	case errors.As(err, &skip):
		return planned{job: job, skip: skip.Reason}, nil
	case errors.As(err, &misconfigured):
		problems = slices.Clone(misconfigured.Problems)
	case err != nil:
		problems = []catalog.Problem{{Path: "autoscaler", Message: err.Error()}}
	default:
		for _, p := range plan.Warnings {
			p.Warning = true
			problems = append(problems, p)
		}
	}
	for i := range problems {
		pointAtWrittenArg(&problems[i], job.Scenario.Autoscaler.Args, sc.Autoscaler.Args)
	}
	return planned{job: job}, problems
}

// pointAtWrittenArg corrects a problem's place among the args, which extra args may have moved.
func pointAtWrittenArg(p *catalog.Problem, merged, written []string) {
	var i int
	_, err := fmt.Sscanf(p.Path, "autoscaler.args[%d]", &i)
	if err != nil || i >= len(merged) || slices.Equal(merged, written) {
		return
	}
	if at := slices.Index(written, merged[i]); at >= 0 {
		p.Path = fmt.Sprintf("autoscaler.args[%d]", at)
	} else {
		p.Path, p.Message = "autoscaler", fmt.Sprintf("%s, from the command line: %s", merged[i], p.Message)
	}
}

// withCatches follows each scenario with one more for each entry of its catches.
func withCatches(selected []planned) []planned {
	var all []planned
	for _, p := range selected {
		all = append(all, p)
		for _, defect := range slices.Sorted(maps.Keys(p.job.Scenario.Catches)) {
			sc, catch := *p.job.Scenario, p
			if !slices.Contains(sc.Autoscaler.Defects, defect) {
				sc.Autoscaler.Defects = append(slices.Clone(sc.Autoscaler.Defects), defect)
			}
			catch.job.Scenario, catch.job.Catch = &sc, defect
			all = append(all, catch)
		}
	}
	return all
}
