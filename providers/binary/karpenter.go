package binary

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/providers/binary/internal/tracee"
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
	l.spec.Shorten, l.spec.Pace = karpenterconf.ShortLine, karpenterPace
	return l, nil
}

// karpenterPace leaves a small cluster alone, which takes about half of the free readings at most. On a large
// one, a search for consolidation makes some 20,000 readings in a second of CPU.
var karpenterPace = tracee.Pace{Free: 10_000, Every: 1000, Pause: 100 * time.Millisecond}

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

var definitionName = regexp.MustCompile(`\n  name: .*`)

// inDefinition tells the lines that follow that start from the bytes after a file that is embedded.
func inDefinition(line []byte) bool {
	text, whole := strings.CutSuffix(string(line), "\n")
	return whole && (text == "" || text == "metadata:" || text == "spec:" ||
		strings.HasPrefix(text, "  ") && !strings.Contains(text, "\x00"))
}

// definitionsIn returns the CustomResourceDefinitions that Karpenter embeds as YAML.
func definitionsIn(path string) (definitions []*crd.Definition, err error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A file that is embedded as bytes lies here, in a hundredth of the program.
	var program []byte
	if section := file.Section(".noptrdata"); section != nil {
		program, err = section.Data()
	} else {
		program, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	var texts [][]byte
	for _, rest := range bytes.Split(program, []byte(definitionStart))[1:] {
		length := 0
		for line := range bytes.Lines(rest) {
			if !inDefinition(line) {
				break
			}
			length += len(line)
		}
		texts = append(texts, rest[:length])
	}
	// The provider's copy of a definition has more rules than the core's, and is the one that its chart installs.
	slices.SortStableFunc(texts, func(a, b []byte) int { return len(b) - len(a) })
	seen := map[string]bool{}
	for _, text := range texts {
		name := string(definitionName.Find(text))
		if seen[name] {
			continue
		}
		if d, err := crd.Parse(text); err == nil {
			definitions, seen[name] = append(definitions, d), true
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
