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

	"github.com/simrun/simrun/cmd/simrun/internal/images"
	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
)

// choice is what the command line says of the autoscaler, over the head of each scenario.
type choice struct {
	kind, binary, image, version string
	goals                        string
	defects                      []string
	extraArgs                    []string

	// These are set by resolve.
	program     workers.Binary
	programKind string
	defectCloud map[string]string
}

func (c *choice) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.kind, "autoscaler", "", "run this `KIND` in place of each scenario's: reference, escalator or none")
	flags.StringSliceVar(&c.defects, "defect", nil, "switch on the reference's defect `NAME`")
	flags.StringVar(&c.binary, "binary", "", "run this executable `FILE` as the autoscaler")
	flags.StringVar(&c.image, "image", "", "run the program in this container image `REF` as the autoscaler")
	flags.StringVar(&c.version, "autoscaler-version", "", "the `VERSION` of the binary or image, where it does not tell")
}

// replacesAutoscaler reports whether the scenarios' catches no longer apply.
func (c *choice) replacesAutoscaler() bool {
	return c.kind != "" || c.program.Path != "" || len(c.defects) > 0
}

// resolve checks the flags, and fetches and inspects the program that they name.
func (c *choice) resolve(ctx context.Context, progress io.Writer) error {
	external := c.binary != "" || c.image != ""
	switch {
	case c.kind != "" && !slices.Contains(kinds, c.kind):
		return fmt.Errorf("unknown autoscaler %q; %s", c.kind, prose.Suggest(c.kind, kinds))
	case c.binary != "" && c.image != "":
		return errors.New("give --binary or --image, not both")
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

	c.program = workers.Binary{Path: c.binary, Version: c.version}
	if c.image != "" {
		image, err := images.Pull(ctx, c.image, progress)
		if err != nil {
			return err
		}
		c.program = workers.Binary{Path: image.Path, Version: cmp.Or(c.version, image.Version)}
	}
	program, err := openBinary(c.program)
	if err != nil {
		return err
	}
	c.programKind = program.Kind()
	if c.kind != "" && c.kind != c.programKind {
		return fmt.Errorf("--autoscaler is %s, but the program is of the kind %s", c.kind, c.programKind)
	}
	return nil
}

// job returns the scenario as the command line changes it. It returns a *autoscaler.Skip, with the job, if
// the two do not go together.
func (c *choice) job(original *scenarios.Scenario) (workers.Job, error) {
	sc := *original
	job := workers.Job{Scenario: &sc, Binary: c.program}
	if c.goals == "off" {
		sc.Goals = scenarios.Goals{Off: true}
	}
	a := &sc.Autoscaler
	// A binary judges for itself, by the kind that the file names, whether the scenario is for it.
	if c.kind != "" && c.program.Path == "" {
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
	for _, f := range [][2]string{
		{"--autoscaler", c.kind}, {"--binary", c.binary}, {"--image", c.image},
		{"--autoscaler-version", c.version}, {"--defect", strings.Join(c.defects, ",")},
	} {
		if f[1] != "" {
			words = append(words, f[0], f[1])
		}
	}
	if c.goals == "off" {
		words = append(words, "--goals", c.goals)
	}
	return words
}
