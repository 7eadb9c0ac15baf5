package scenariofile

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/simrun/simrun/scenarios"
)

func TestTooManyValuesAreRefusedUnparsed(t *testing.T) {
	for name, text := range map[string]string{
		"list":    "tags: [" + strings.Repeat("a,", maxValues),
		"mapping": "model: {" + strings.Repeat("a,", maxValues/2),
		"dashes":  "tags:\n" + strings.Repeat("-\n", maxValues) + "]",
	} {
		t.Run(name, func(t *testing.T) {
			// Each ends in a syntax error, which the parser would have reported.
			_, _, err := Load("big.yaml", []byte(base+text), testCatalogue())
			require.ErrorContains(t, err, "big.yaml:1:1: ")
			require.ErrorContains(t, err, "the file has more keys and values than the limit of 1200000; split it, or use repeat for steps that recur")
		})
	}
}

func TestPunctuationInTextIsNotCounted(t *testing.T) {
	commas := "[" + strings.Repeat("a,", maxValues+1)
	for _, description := range []string{"|\n  " + commas, "'" + commas + "'", "a\n  " + commas, "a # " + commas} {
		_, _, err := Load("big.yaml", []byte(base+"description: "+description), testCatalogue())
		require.NoError(t, err)
	}
}

// FuzzCountValues checks the count against the parser's own.
func FuzzCountValues(f *testing.F) {
	for _, text := range []string{
		"a: [b, {c, d: e}, [f: g, ? h, ? i : j], 'k'',', \"l\\\",\"] # m, n\n",
		"- - a\n  -\n- b: |\n    - c\n\n    d: e\n  f: g\n   [h, i\n- >\n - j\n",
		"? a\n: b\n? [c]\n&d e: *d\n!!str f: {\"g\":h, i:j}\n",
		"%YAML 1.1\n---\na\n- b\n...\n--- [c,\n d,]\n---\n- e\u2028- f",
	} {
		f.Add(text)
	}
	for _, file := range founding {
		data, err := fs.ReadFile(scenarios.Corpus(), file)
		require.NoError(f, err)
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		counted := countValues(text, math.MaxInt)
		if _, ok := new(loader).scan("fuzz.yaml", text); !ok || strings.Contains(text, "\ufeff") {
			t.Skip()
		}
		parsed := 0
		for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
			var document yaml.Node
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Skip()
			}
			parsed += descendants(document.Content[0])
		}
		require.Equal(t, parsed, counted)
	})
}

func descendants(y *yaml.Node) (n int) {
	for _, child := range y.Content {
		n += 1 + descendants(child)
	}
	return n
}
