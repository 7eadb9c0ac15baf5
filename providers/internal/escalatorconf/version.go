package escalatorconf

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// Version is that of the module in go.mod, which is what checks the settings. A test holds the two together.
const Version = "1.16.2"

func mayBeNewer(version string) bool {
	v, err := semver.NewVersion(version)
	return err != nil || v.GreaterThan(semver.MustParse(Version))
}

// leaveToProgram makes a mere warning of what the built-in version refuses, if the program is newer.
func (c *Config) leaveToProgram(p catalog.Problem) bool {
	if c.newer {
		p.Warning, p.Message = true, p.Message+". It is passed on, since your Escalator may be newer"
		c.Warnings = append(c.Warnings, p)
	}
	return c.newer
}

// jsonObject holds the keys of an object, whatever they are.
type jsonObject map[string]json.RawMessage

func unknownKeys(path string, extra json.RawMessage) (problems []catalog.Problem) {
	for _, key := range slices.Sorted(maps.Keys(objectOf(extra))) {
		problems = append(problems, catalog.Problem{
			Path: path + ".extra." + key, Message: "Escalator " + Version + " has no key " + prose.Quote(key),
		})
	}
	return problems
}

// encode writes the document with each entry's extra keys among its own.
func encode(document scenarios.EscalatorConfig) []byte {
	var groups []jsonObject
	for _, g := range document.NodeGroups {
		entry := withExtra(objectOf(marshal(g)))
		entry["aws"] = marshal(withExtra(objectOf(entry["aws"])))
		groups = append(groups, entry)
	}
	return marshal(jsonObject{"node_groups": marshal(groups)})
}

func withExtra(object jsonObject) jsonObject {
	maps.Copy(object, objectOf(object["extra"]))
	delete(object, "extra")
	return object
}

// objectOf returns no keys for what is not an object.
func objectOf(data json.RawMessage) jsonObject {
	object := jsonObject{}
	_ = json.Unmarshal(data, &object)
	return object
}

func marshal[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
