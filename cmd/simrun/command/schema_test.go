package command

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim/explore"
)

// printedSchema returns a check of every document of a file against what the command prints.
func printedSchema(t *testing.T) func(file []byte) error {
	var printed bytes.Buffer
	root := rootCommand()
	root.SetOut(&printed)
	root.SetArgs([]string{"schema"})
	require.NoError(t, root.Execute())
	document, err := jsonschema.UnmarshalJSON(&printed)
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", document))
	schema, err := compiler.Compile("schema.json")
	require.NoError(t, err)
	return func(file []byte) error {
		for decoder := yaml.NewDecoder(bytes.NewReader(file)); ; {
			var scenario any
			err := decoder.Decode(&scenario)
			if errors.Is(err, io.EOF) {
				return nil
			}
			require.NoError(t, err)
			if err := schema.Validate(scenario); err != nil {
				return err
			}
		}
	}
}

func TestSchemaTakesTheCorpusAndWhatExplorationWrites(t *testing.T) {
	check := printedSchema(t)
	files, err := fs.Glob(scenarios.Corpus(), "*/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, err := fs.ReadFile(scenarios.Corpus(), file)
		require.NoError(t, err)
		assert.NoError(t, check(data), file)
	}
	for _, opts := range []explore.Options{{Drive: explore.ByBoth}, {Kind: scenarios.KindEscalator}} {
		for seed := range 100 {
			data, err := scenariofile.Marshal(explore.Scenarios(opts).Example(seed))
			require.NoError(t, err)
			require.NoError(t, check(data), string(data))
		}
	}
}

func TestSchemaAndLoaderAgree(t *testing.T) {
	const base = "cloud: aws\nduration: 1h\ngroups: [{name: g, size: 1}]\n"
	edit := func(from, to string) string { return strings.Replace(base, from, to, 1) }
	check := printedSchema(t)
	for file, valid := range map[string]bool{
		base:                      true,
		edit("1h", "1h 30m"):      true,
		base + "tags: incident":   true,
		base + "name: 1.30":       true,
		edit("1}", "1, zone: b}"): true,
		base + "invariants: {no-thrash: off, no-surplus: {utilization: 5%}}": true,
		base + "model: {aws: {repeatTerminateDecrements: true}}":             true,
		base + "timeline: [{at: 0, restart: {}}]":                            true,

		edit("aws", "oracle"):                                   false,
		edit("1h", "60"):                                        false,
		edit("1h", "soon"):                                      false,
		edit("duration: 1h\n", ""):                              false,
		edit("size: 1", "size: 1.5"):                            false,
		edit("size: 1", "size: -1"):                             false,
		edit("1}", "1, bootTme: 1m}"):                           false,
		edit("1}", "1, memory: lots}"):                          false,
		base + "timeline: [{at: 1m}]":                           false,
		base + "timeline: [{restart: {}}]":                      false,
		base + "assert: [{name: empty}]":                        false,
		base + "invariants: {assert: off}":                      false,
		base + "model: {aws.unheardOf: yes}":                    false,
		base + "catches: {typo: [no-leak]}":                     false,
		base + "timeline: [{at: 1m, restart: {}, rollout: {}}]": false,
		base + "timeline: [{at: 1m, apiFault: {op: cloud.write, effect: explode}}]": false,
		base + "invariants: {no-leak: {turns: 3}}":                                  false,
	} {
		_, _, loaderErr := scenariofile.Load("a.yaml", []byte(file), vocabulary())
		schemaErr := check([]byte(file))
		assert.Equal(t, valid, loaderErr == nil, "the loader on\n%s\n%v", file, loaderErr)
		assert.Equal(t, valid, schemaErr == nil, "the schema on\n%s\n%v", file, schemaErr)
	}
}
