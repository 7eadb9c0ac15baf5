package scenariofile

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/simrun/simrun/scenarios"
)

const clean = `description: Café a/b 🚀
cloud: clusterapi
duration: 49h30m
groups:
  - {name: a, size: 3, cpu: 0.5, memory: 1Gi, zone: b}
  - {name: b, size: 2, cpu: 0.5, memory: 1Gi, zone: b}
autoscaler:
  args: [--scan-interval=1m, --cutoff=-10, --regional]
timeline:
  - at: 90s
    apiFault: {op: kube.nodes.write, effect: lostReply}
`

func utf16(order unicode.Endianness) string {
	text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	if err != nil {
		panic(err)
	}
	return text
}

func changed(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

var variants = map[string]string{
	"CRLF":            changed("\n", "\r\n"),
	"CR":              changed("\n", "\r"),
	"trailing spaces": changed("\n", " \t\n"),
	"byte-order mark": "\ufeff" + clean,
	"UTF-16LE":        utf16(unicode.LittleEndian),
	"UTF-16BE":        utf16(unicode.BigEndian),
	"empty documents": "---\n# nothing\n---\n" + clean + "...\n---\n",
	"quoted numbers":  changed("size: 3", `size: "3"`, "0.5", "'0.5'", "size: 2", "size: 2.0"),
	"units":           changed("49h30m", "2d 1h 30m", "90s", "1.5m", "0.5", "500m", "1Gi", "1024Mi"),
	"case":            changed("clusterapi", "ClusterAPI", "lostReply", "lostreply"),
	"cloud alias":     changed("clusterapi", "capi"),
	"zones":           changed("zone: b", "zones: [b]"),
	"folded text":     changed("Café a/b 🚀", ">\n  Café\n  a/b 🚀"),
	"merge key": changed(
		"{name: a,",
		"&a {name: a,",
		"{name: b, size: 2, cpu: 0.5, memory: 1Gi, zone: b}",
		"{name: b, <<: [*a], size: 2}",
	),
	"split flags":   changed("=", ", "),
	"whole command": changed("[--scan", "[./cluster-autoscaler, --scan"),
	"JSON": `{
	"description": "Caf\u00e9 a\/b \ud83d\ude80", "cloud":"clusterapi", "duration":"49h30m",
	"groups": [{"name":"a","size":3,"cpu":0.5,"memory":"1Gi","zone":"b"}, {"name":"b","size":2,"cpu":0.5,"memory":1073741824,"zone":"b"}],
	"autoscaler": {"args": ["--scan-interval=1m", "--cutoff=-10", "--regional"]},
	"timeline": [{"at": "90s", "apiFault": {"op": "kube.nodes.write", "effect": "lostReply"}}]
}`,
}

func TestVariantsGiveTheCleanScenario(t *testing.T) {
	want := load(t, clean)
	for name, text := range variants {
		t.Run(name, func(t *testing.T) {
			require.NotEqual(t, clean, text)
			require.Empty(t, cmp.Diff(want, load(t, text), ignorePlaces))
		})
	}
}

// FuzzLoad checks that a file is either refused at a real place, or can be written and read again.
func FuzzLoad(f *testing.F) {
	for _, text := range variants {
		f.Add([]byte(text))
	}
	for _, tt := range oneMistake {
		f.Add([]byte(strings.ReplaceAll(tt.text, "»", "")))
	}
	for _, file := range founding {
		data, err := fs.ReadFile(scenarios.Corpus(), file)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		loaded, _, err := Load("fuzz.yaml", data, testCatalog())
		if err == nil {
			require.NotEmpty(t, loaded)
			for _, sc := range loaded {
				requireRoundTrip(t, sc)
			}
			return
		}
		var found Mistakes
		require.ErrorAs(t, err, &found)
		for _, d := range found {
			require.True(t, d.Line > 0 && d.Column > 0 && d.Message != "", "%+v", d)
		}
	})
}
