// Package builtin holds the one list of clouds. Importing it lets a scenario name them, and sim does that.
package builtin

import (
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/providers/fake/aws"
	"github.com/simrun/simrun/providers/fake/azure"
	"github.com/simrun/simrun/providers/fake/clusterapi"
	"github.com/simrun/simrun/providers/fake/gce"
	"github.com/simrun/simrun/providers/fake/magnum"
)

func init() {
	registry.AddBuiltin(
		aws.Cloud(),
		azure.Cloud(),
		clusterapi.Cloud(),
		gce.Cloud(),
		magnum.Cloud(),
	)
}
