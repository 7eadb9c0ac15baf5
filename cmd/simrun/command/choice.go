package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
)

// choice is what the command line says of the autoscaler, over the head of each scenario.
type choice struct {
	kind, version    string
	binaries, images []string
	goals            string
	defects          []string
	extraArgs        []string

	// These are set by resolve. programKind is that of the binary which is the autoscaler in every scenario, if any is.
	programs    []workers.Binary
	programKind string
	defectCloud map[string]string
}

func (c *choice) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.kind, "autoscaler", "", "run this `KIND` in place of each scenario's: reference, escalator or none")
	flags.StringSliceVar(&c.defects, "defect", nil, "switch on the reference's defect `NAME`")
	flags.StringArrayVar(&c.binaries, "binary", nil,
		"run this executable `FILE` as the autoscaler, or as the program of its kind; NAME=FILE picks one; may be repeated")
	flags.StringArrayVar(&c.images, "image", nil, "the same for the program in this container image `REF`")
	flags.StringVar(
		&c.version,
		"autoscaler-version",
		"",
		"the `VERSION` of the autoscaler's binary or image, where it does not tell",
	)
}

// replacesAutoscaler reports whether the scenarios' catches no longer apply.
func (c *choice) replacesAutoscaler() bool {
	return c.kind != "" || len(c.programs) > 0 || len(c.defects) > 0
}

// resolve checks the flags, and fetches and inspects the program that they name.
func (c *choice) resolve(ctx context.Context, progress io.Writer) error {
	external := len(c.binaries)+len(c.images) > 0
	switch {
	case c.kind != "" && !slices.Contains(kinds, c.kind):
		return fmt.Errorf("unknown autoscaler %q; %s", c.kind, prose.Suggest(c.kind, kinds))
	case c.kind != "" && inProcess[c.kind] == nil && !external:
		return fmt.Errorf("--autoscaler %s needs --binary or --image", c.kind)
	case c.version != "" && !external:
		return errors.New("--autoscaler-version needs --binary or --image")
	case len(c.defects) > 0 && (external || cmp.Or(c.kind, scenarios.KindReference) != scenarios.KindReference):
		return errors.New("--defect is only for the reference autoscaler")
	}
	c.defectCloud = map[string]string{}
	for _, d := range reference.Defects() {
		c.defectCloud[d.Name] = d.Cloud
	}
	names := defectNames()
	for _, name := range c.defects {
		if !slices.Contains(names, name) {
			return fmt.Errorf("unknown defect %q; %s", name, prose.Suggest(name, names))
		}
	}
	if !external {
		return nil
	}
	if needsContainer() {
		return c.offerContainer(progress, os.Args[1:])
	}
	return c.resolvePrograms(ctx, progress)
}

// job returns the scenario as the command line changes it. It returns a *autoscaler.Skip, with the job, if
// the two do not go together.
func (c *choice) job(original *scenarios.Scenario) (workers.Job, error) {
	sc := *original
	job := workers.Job{Scenario: &sc, Binaries: c.programs}
	if c.goals == "off" {
		sc.Goals = scenarios.Goals{Off: true}
	}
	a := &sc.Autoscaler
	// A binary judges for itself, by the kind that the file names, whether the scenario is for it.
	if c.kind != "" && c.programKind == "" {
		a.Kind = c.kind
	}

	// What counts as a flag depends on the program that gets it.
	merged, err := scenariofile.WithArgs(
		scenarios.Autoscaler{Kind: cmp.Or(c.programKind, a.Kind), Args: a.Args},
		c.extraArgs,
	)
	if err != nil {
		return job, fmt.Errorf(`after "--": %w`, err)
	}
	a.Args = merged.Args
	if a.Kind == scenarios.KindNone && c.kind != "" {
		a.Args, a.Config, a.Defects = c.extraArgs, nil, nil
	} else if err := mismatch(original.Autoscaler, a.Kind); err != nil {
		return job, err
	}

	for _, name := range c.defects {
		if a.Kind != scenarios.KindReference {
			return job, &autoscaler.Skip{Reason: "--defect is for the reference, and its autoscaler is " + a.Kind}
		}
		if cloud := c.defectCloud[name]; (cloud == "" || cloud == sc.Cloud) && !slices.Contains(a.Defects, name) {
			a.Defects = append(slices.Clone(a.Defects), name)
		}
	}
	if len(c.defects) > 0 &&
		!slices.ContainsFunc(c.defects, func(name string) bool { return slices.Contains(a.Defects, name) }) {
		return job, &autoscaler.Skip{Reason: strings.Join(c.defects, " and ") + " cannot apply on " + sc.Cloud}
	}
	return job, nil
}

// mismatch returns a *autoscaler.Skip if settings cannot go to the kind that replaces their own.
func mismatch(written scenarios.Autoscaler, kind string) error {
	if written.Kind == kind {
		return nil
	}
	sharesFlags := written.Kind == scenarios.KindClusterAutoscaler && kind == scenarios.KindReference
	err := autoscaler.Unsuited(written, kind)
	if err == nil && len(written.Args) > 0 && !sharesFlags {
		err = &autoscaler.Skip{Reason: "its args are for the autoscaler " + written.Kind}
	}
	return err
}

// choiceFlags repeats the choice, but for the extra args, as a command line.
func (c *choice) choiceFlags() []string {
	var words []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, value)
			}
		}
	}
	add("--autoscaler", c.kind)
	add("--binary", c.binaries...)
	add("--image", c.images...)
	add("--autoscaler-version", c.version)
	add("--defect", strings.Join(c.defects, ","))
	if c.goals == "off" {
		words = append(words, "--goals", c.goals)
	}
	return words
}
