package catalogue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// CloudNames lists the clouds.
var CloudNames = []string{scenarios.AWS, scenarios.ClusterAPI, scenarios.GCE, scenarios.Magnum}

var cloudAliases = map[string]string{"capi": scenarios.ClusterAPI, "cluster-api": scenarios.ClusterAPI, "openstack": scenarios.Magnum, "gcp": scenarios.GCE}

// CloudName returns the cloud that a word means, in any case and by any of its other names.
func CloudName(word string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(word))
	if name = cmp.Or(cloudAliases[name], name); !slices.Contains(CloudNames, name) {
		return "", fmt.Errorf("unknown cloud %s; %s", prose.Quote(word), prose.Suggest(name, CloudNames))
	}
	return name, nil
}
