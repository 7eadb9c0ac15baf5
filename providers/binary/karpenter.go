package binary

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/providers/internal/karpenterconf"
	"github.com/simrun/simrun/scenarios"
)

func (b *Binary) karpenter(sc *scenarios.Scenario) (*launch, error) {
	if !registry.Profile(sc.Cloud).Pools {
		return nil, &autoscaler.Skip{Reason: "this Karpenter does not run on " + sc.Cloud}
	}
	settings := karpenterconf.SettingsOf(sc.Autoscaler)
	translated, warnings, err := settings.Translate(sc)
	if err != nil {
		return nil, err
	}
	problems := karpenterconf.CheckSchemas(translated, b.definitions)
	if slices.ContainsFunc(problems, func(p catalog.Problem) bool { return !p.Warning }) {
		return nil, &autoscaler.Misconfigured{Problems: problems}
	}
	translated.Autoscaler.Env = settings.Env
	l := &launch{spec: surroundings(sc.Cloud), plan: autoscaler.Plan{
		Identity: autoscaler.Identity{IgnoredArgs: settings.IgnoredArgs}, Policy: settings.Policy,
		Warnings: append(warnings, problems...), Scenario: translated, Definitions: b.definitions,
	}}
	l.spec.Args, l.spec.Refusal, l.spec.PanicIn = settings.Args, refusal(b.kind), survivedPanic
	return l, nil
}

// survivedPanic reads the line with which controller-runtime goes on after a reconciler has panicked.
func survivedPanic(line string) (exit driver.Exit, panicked bool) {
	var entry struct{ Message, Controller, Panic, Stacktrace string }
	if !strings.Contains(line, "Observed a panic") || json.Unmarshal([]byte(line), &entry) != nil ||
		!strings.HasPrefix(entry.Message, "Observed a panic") {
		return exit, false
	}
	message := fmt.Sprintf("its controller %s panicked, and went on: %s", entry.Controller, entry.Panic)
	return driver.Exit{Crash: true, Message: message, Stack: entry.Stacktrace}, true
}

const definitionStart = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"

// definitionLine matches the lines that follow that start, and not the bytes after a file that is embedded.
var definitionLine = regexp.MustCompile(`^(metadata:|spec:|  [^\x00]*|)\n$`)

// definitionsIn returns the CustomResourceDefinitions that Karpenter embeds as YAML.
func definitionsIn(path string) (definitions []*crd.Definition, err error) {
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var texts [][]byte
	for _, rest := range bytes.Split(program, []byte(definitionStart))[1:] {
		length := 0
		for line := range bytes.Lines(rest) {
			if !definitionLine.Match(line) {
				break
			}
			length += len(line)
		}
		texts = append(texts, rest[:length])
	}
	// The provider's copy of a definition has more rules than the core's, and is the one that its chart installs.
	slices.SortStableFunc(texts, func(a, b []byte) int { return len(b) - len(a) })
	for _, text := range texts {
		if d, err := crd.Parse(text); err == nil && !defines(definitions, d.Kind) {
			definitions = append(definitions, d)
		}
	}
	for _, kind := range []string{karpenter.PoolKind, karpenter.ClaimKind, karpenter.ClassKind} {
		if !defines(definitions, kind) {
			return nil, fmt.Errorf("%s is Karpenter, but holds no definition of a %s: use version 1.0 or later", path, kind)
		}
	}
	return definitions, nil
}

func defines(definitions []*crd.Definition, kind string) bool {
	return slices.ContainsFunc(definitions, func(d *crd.Definition) bool { return d.Kind == kind })
}
