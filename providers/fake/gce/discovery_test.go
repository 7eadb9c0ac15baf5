package gce_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/providers/fake/gce"
)

// discovery is Google's description of the API, which ships beside its client.
type discovery struct {
	Schemas   map[string]*schema
	Resources map[string]struct {
		Methods map[string]struct{ Response *schema }
	}
}

type schema struct {
	Ref          string `json:"$ref"`
	Type, Format string
	Enum         []string
	Items        *schema
	Properties   map[string]*schema
}

var loadDiscovery = sync.OnceValues(func() (*discovery, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "compute", "v1", "compute-api.json"))
	if err != nil {
		return nil, err
	}
	d := &discovery{}
	return d, json.Unmarshal(data, d)
})

func description(t *testing.T) *discovery {
	d, err := loadDiscovery()
	require.NoError(t, err)
	return d
}

func (d *discovery) reply(op string) *schema {
	resource, method, _ := strings.Cut(strings.TrimPrefix(op, "gce."), ".")
	return d.Resources[resource].Methods[method].Response
}

func (d *discovery) checkReply(op string, body []byte) error {
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	return d.check(op, d.reply(op), value)
}

func (d *discovery) check(path string, s *schema, value any) error {
	if s == nil {
		return fmt.Errorf("%s is not in the API", path)
	}
	if s.Ref != "" {
		s = d.Schemas[s.Ref]
	}
	fits := false
	switch value := value.(type) {
	case map[string]any:
		fits = s.Type == "object"
		for key, field := range value {
			if err := d.check(path+"."+key, s.Properties[key], field); err != nil {
				return err
			}
		}
	case []any:
		fits = s.Type == "array"
		for _, item := range value {
			if err := d.check(path+"[]", s.Items, item); err != nil {
				return err
			}
		}
	case string:
		_, notNumber := strconv.ParseUint(value, 10, 64)
		fits = s.Type == "string" && (s.Enum == nil || slices.Contains(s.Enum, value)) && (!strings.HasSuffix(s.Format, "int64") || notNumber == nil)
	case float64:
		fits = s.Type == "integer" || s.Type == "number"
	case bool:
		fits = s.Type == "boolean"
	}
	if !fits {
		return fmt.Errorf("%s: %v is no %s %s %v", path, value, s.Type, s.Format, s.Enum)
	}
	return nil
}

func TestOperationsHaveTheNamesOfGooglesMethods(t *testing.T) {
	for _, op := range gce.Describe().Ops {
		assert.Equal(t, op.Cloud, description(t).reply(op.Name) != nil, op.Name)
	}
}

func TestTheDescriptionCatchesWrongReplies(t *testing.T) {
	for _, body := range []string{`{"id":1}`, `{"id":"x"}`, `{"status":"FINISHED"}`, `{"colour":"red"}`, `{"progress":"1"}`, `{"name":null}`} {
		assert.Error(t, description(t).checkReply("gce.zoneOperations.get", []byte(body)), body)
	}
}
