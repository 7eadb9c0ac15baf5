// Package published checks the fakes' replies against the descriptions that the real services
// publish. It is for tests, since it finds those descriptions in Go modules with the go command.
package published

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

// load decodes a JSON or YAML file of a module, which is in go.mod unless it names a version.
func load(module, file string, into any) error {
	download := exec.Command("go", "mod", "download", "-json", module)
	if strings.Contains(module, "@") {
		download.Dir = os.TempDir()
	}
	out, err := download.Output()
	if err != nil {
		return fmt.Errorf("cannot download %s: %w: %s", module, err, out)
	}
	var found struct{ Dir string }
	if err := json.Unmarshal(out, &found); err != nil {
		return err
	}
	data, err := os.ReadFile(filepath.Join(found.Dir, file))
	if err == nil && filepath.Ext(file) == ".yaml" {
		data, err = yaml.YAMLToJSON(data)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
