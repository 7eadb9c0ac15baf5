package command

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
)

var promising = flag.Bool("promise", false, "add what is newly offered to the files under testdata/promised")

// keeps requires all that a file promises to be still offered, and all that is offered to be promised.
func keeps(t *testing.T, name string, offered []string) {
	path := filepath.Join("testdata", "promised", name)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.ContainsFunc(offered, func(now string) bool { return honours(now, line) }) {
			t.Errorf("%s promises this, and it is no longer offered: %s", path, line)
		}
	}
	if *promising {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, offered))))
		require.NoError(t, atomicfile.WriteBytes(path, []byte(strings.Join(all, "\n")+"\n")))
		return
	}
	for _, line := range offered {
		if !slices.Contains(promised, line) {
			t.Errorf(
				"this is new, and a release would promise it for good; if users need it, run this test with -promise: %s",
				line,
			)
		}
	}
}

var (
	choicesTag = regexp.MustCompile(` oneof:"([^"]*)"`)
	rulesTag   = regexp.MustCompile(` is:"([^"]*)"`)
)

// takeWords removes one of a field's tags from its line, and returns the words that the tag lists.
func takeWords(line *string, tag *regexp.Regexp) []string {
	match := tag.FindStringSubmatch(*line)
	if match == nil {
		return nil
	}
	*line = strings.Replace(*line, match[0], "", 1)
	return strings.FieldsFunc(match[1], func(r rune) bool { return r == ' ' || r == ',' })
}

// honours reports whether what is offered now accepts all that a promised line did. A field's choices
// may grow or give way to any value, and its rules, such as required, may be dropped.
func honours(offered, promised string) bool {
	if offered == promised {
		return true
	}
	if name, _, _ := strings.Cut(promised, " "); !strings.HasPrefix(offered+" ", name+" ") {
		return false
	}
	choices, rules := takeWords(&offered, choicesTag), takeWords(&offered, rulesTag)
	oldChoices, oldRules := takeWords(&promised, choicesTag), takeWords(&promised, rulesTag)
	keepsChoices := choices == nil || oldChoices != nil && sets.New(choices...).HasAll(oldChoices...)
	return offered == promised && keepsChoices && sets.New(oldRules...).HasAll(rules...)
}

func TestAPromiseMayOnlyWiden(t *testing.T) {
	const field = "groups[].kind"
	for _, c := range []struct {
		promised, offered string
		kept              bool
	}{
		{` oneof:"a b"`, ` oneof:"a c b"`, true},
		{` oneof:"a b"`, ``, true},
		{` oneof:"a b"`, ` oneof:"a c"`, false},
		{``, ` oneof:"a"`, false},
		{` is:"required,positive"`, ` is:"positive"`, true},
		{` is:"required"`, ``, true},
		{` is:"positive"`, ` is:"required,positive"`, false},
		{` default:"a" oneof:"a b"`, ` default:"b" oneof:"a b"`, false},
	} {
		assert.Equal(t, c.kept, honours(field+c.offered, field+c.promised), "%s, now %s", c.promised, c.offered)
	}
}

func TestPromisedFlags(t *testing.T) {
	root := rootCommand()
	var offered []string
	for _, cmd := range append(root.Commands(), root) {
		offered = append(offered, cmd.CommandPath())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			line := fmt.Sprintf("%s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type())
			// This default is the machine's.
			if f.Name != "jobs" && f.DefValue != "" {
				line += " = " + f.DefValue
			}
			offered = append(offered, line)
			if f.Shorthand != "" {
				offered = append(offered, cmd.CommandPath()+" -"+f.Shorthand)
			}
		})
	}
	keeps(t, "flags.txt", offered)
}

func TestPromisedWords(t *testing.T) {
	words := vocabulary()
	var offered []string
	for _, cloud := range words.Clouds {
		for _, op := range cloud.Ops {
			offered = append(offered, "op "+op.Name)
		}
		for _, s := range cloud.Switches {
			offered = append(offered, "switch "+s.Name)
			for _, value := range s.Values {
				offered = append(offered, "switch "+s.Name+" "+value)
			}
		}
	}
	for _, invariant := range words.Invariants {
		offered = append(offered, "invariant "+invariant.Name)
		for _, setting := range invariant.Settings {
			offered = append(offered, "invariant "+invariant.Name+" "+setting)
		}
	}
	for _, goal := range words.Goals {
		offered = append(offered, "goal "+goal.Name)
	}
	for _, name := range defectNames() {
		offered = append(offered, "defect "+name)
	}
	keeps(t, "words.txt", offered)
}

func TestPromisedJSON(t *testing.T) {
	keeps(
		t,
		"json.txt",
		slices.Concat(
			jsonKeys("result", reflect.TypeFor[reports.Report]()),
			jsonKeys("comparison", reflect.TypeFor[reports.Comparison]()),
		),
	)
}

func jsonKeys(path string, t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer:
		return jsonKeys(path, t.Elem())
	case reflect.Slice:
		return jsonKeys(path+"[]", t.Elem())
	case reflect.Map:
		return jsonKeys(path+".*", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				keys = append(keys, jsonKeys(path+"."+name, field.Type)...)
			}
		}
		return keys
	}
	return []string{path + " " + t.Kind().String()}
}

func TestPromisedFormat(t *testing.T) {
	keeps(t, "format.txt", formatKeys("", reflect.TypeFor[scenarios.Scenario](), ""))
}

var formatTag = regexp.MustCompile(` (is|oneof|default):"[^"]*"`)

// formatKeys lists the keys of a scenario file, each with its default, rules and choices.
func formatKeys(path string, t reflect.Type, tag reflect.StructTag) (keys []string) {
	if path != "" && tag != "" {
		keys = []string{path + strings.Join(formatTag.FindAllString(" "+string(tag), -1), "")}
	}
	for suffix := map[reflect.Kind]string{reflect.Pointer: "", reflect.Slice: "[]", reflect.Map: ".*"}; ; t = t.Elem() {
		more, holdsOthers := suffix[t.Kind()]
		if !holdsOthers {
			break
		}
		path += more
	}
	if t.Kind() != reflect.Struct {
		return keys
	}
	for field := range t.Fields() {
		switch name := field.Tag.Get("yaml"); name {
		case "", "-":
		case ",inline":
			keys = append(keys, formatKeys(path, field.Type, "")...)
		default:
			keys = append(keys, formatKeys(strings.TrimPrefix(path+"."+name, "."), field.Type, field.Tag)...)
		}
	}
	return keys
}
