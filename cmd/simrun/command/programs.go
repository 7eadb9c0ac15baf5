package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/simrun/simrun/cmd/simrun/internal/images"
	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

var namedProgram = regexp.MustCompile(`^([a-z0-9-]+)=(.+)$`)

// splitName reads NAME=VALUE. A file that is really called so has no name before it.
func splitName(word string) (name, value string) {
	match := namedProgram.FindStringSubmatch(word)
	if _, err := os.Stat(word); match == nil || err == nil {
		return "", word
	}
	return match[1], match[2]
}

// resolvePrograms fetches and inspects those of --binary and --image.
func (c *choice) resolvePrograms(ctx context.Context, progress io.Writer) error {
	c.programs, c.programKind = nil, ""
	for _, word := range c.binaries {
		name, path := splitName(word)
		c.programs = append(c.programs, workers.Binary{Name: name, Path: path})
	}
	for _, word := range c.images {
		name, ref := splitName(word)
		image, err := images.Pull(ctx, ref, progress)
		if err != nil {
			return err
		}
		c.programs = append(c.programs, workers.Binary{Name: name, Path: image.Path, Version: image.Version})
	}
	kinds, err := c.kindsOfPrograms()
	if err != nil {
		return err
	}
	candidates := c.possibleAutoscalers(kinds)
	switch {
	case len(candidates) == 0 && c.kind == scenarios.KindNone && c.version == "":
		return nil
	case len(candidates) != 1 && (c.kind != "" || c.version != ""):
		return errors.New("--autoscaler and --autoscaler-version need to know which program is the autoscaler; " +
			"give that one as --binary autoscaler=FILE")
	case len(candidates) != 1:
		return nil
	}
	i := candidates[0]
	c.programs[i].Version, c.programKind = cmp.Or(c.version, c.programs[i].Version), kinds[i]
	if kinds[i] == scenarios.KindDescheduler {
		c.programKind = scenarios.KindCommand
	}
	if c.kind != "" && c.kind != c.programKind {
		return fmt.Errorf("--autoscaler is %s, but the program is of the kind %s", c.kind, c.programKind)
	}
	_, err = openBinary(c.programs[i])
	return err
}

// kindsOfPrograms refuses two that would be for the same entry, since one would not run.
func (c *choice) kindsOfPrograms() (kinds []string, err error) {
	given := map[string]bool{}
	for _, b := range c.programs {
		program, err := openBinary(b)
		if err != nil {
			return nil, err
		}
		entry := cmp.Or(b.Name, program.Kind())
		if given[entry] {
			return nil, fmt.Errorf(
				"two programs are given for %s; give each the name of its entry, as in --binary NAME=FILE",
				entry,
			)
		}
		given[entry], kinds = true, append(kinds, program.Kind())
	}
	return kinds, nil
}

// possibleAutoscalers returns the indexes of the programs that can be the autoscaler. Unless there is just one,
// each scenario decides.
func (c *choice) possibleAutoscalers(kinds []string) (candidates []int) {
	standsIn := len(kinds) == 1 && c.kind != scenarios.KindNone
	for i, b := range c.programs {
		if b.Name == catalog.TheAutoscaler {
			return []int{i}
		} else if b.Name == "" && (kinds[i] != scenarios.KindDescheduler || standsIn) {
			candidates = append(candidates, i)
		}
	}
	return candidates
}

// checkNames refuses a program that is given for a name which no scenario has.
func (c *choice) checkNames(selected []planned) error {
	names := []string{catalog.TheAutoscaler}
	for _, p := range selected {
		for _, a := range p.job.Scenario.Programs() {
			names = append(names, catalog.NameOf(a))
		}
	}
	slices.Sort(names)
	for _, b := range c.programs {
		if b.Name != "" && !slices.Contains(names, b.Name) {
			return fmt.Errorf("no scenario has a program called %q; %s", b.Name, prose.Suggest(b.Name, slices.Compact(names)))
		}
	}
	return nil
}

// describePrograms says what runs, but not where it is kept.
func (c *choice) describePrograms() (words []string) {
	for _, b := range c.programs {
		program, _ := openBinary(b) // It has been opened.
		words = append(words, b.Name, program.Kind(), program.Version())
	}
	return words
}
