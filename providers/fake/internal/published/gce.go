package published

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// discovery is Google's description of the API, which ships beside its client.
type discovery struct {
	Schemas   map[string]*schema
	Resources map[string]struct{ Methods map[string]*method }
}

type method struct {
	ID, HTTPMethod, FlatPath string
	Response                 *schema
	path                     *regexp.Regexp
}

type schema struct {
	Ref          string `json:"$ref"`
	Type, Format string
	Enum         []string
	Items        *schema
	Properties   map[string]*schema
}

var loadDiscovery = sync.OnceValues(func() (*discovery, error) {
	d := &discovery{}
	if err := load("google.golang.org/api", "compute/v1/compute-api.json", d); err != nil {
		return nil, err
	}
	parameter := regexp.MustCompile(`{\w+}`)
	for _, resource := range d.Resources {
		for _, m := range resource.Methods {
			m.path = regexp.MustCompile("^/compute/v1/" + parameter.ReplaceAllString(m.FlatPath, "[^/]+") + "$")
		}
	}
	return d, nil
})

// GCE checks Compute Engine's successful reply to a request. It returns Google's name for the
// request, such as instances.get.
func GCE(httpMethod, path string, body []byte) (name string, err error) {
	d, err := loadDiscovery()
	if err != nil {
		return "", err
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return "", err
	}
	var found *method
	for _, resource := range d.Resources {
		for _, m := range resource.Methods {
			// A word in a path outranks a parameter.
			if m.HTTPMethod == httpMethod && m.path.MatchString(path) &&
				(found == nil || strings.Count(m.FlatPath, "{") < strings.Count(found.FlatPath, "{")) {
				found = m
			}
		}
	}
	if found == nil {
		return "", fmt.Errorf("%s %s is not in the API", httpMethod, path)
	}
	name = strings.TrimPrefix(found.ID, "compute.")
	return name, d.check(name, found.Response, value)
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
		fits = s.Type == "string" && (s.Enum == nil || slices.Contains(s.Enum, value)) &&
			(!strings.HasSuffix(s.Format, "int64") || notNumber == nil)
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
