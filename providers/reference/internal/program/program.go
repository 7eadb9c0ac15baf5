// Package program is the reference autoscaler's main function, in-process and as a binary.
package program

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	_ "github.com/simrun/simrun/providers/fake/builtin" // The clouds that a scenario can name.
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/aws"
	"github.com/simrun/simrun/providers/reference/internal/azure"
	"github.com/simrun/simrun/providers/reference/internal/clusterapi"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/gce"
	"github.com/simrun/simrun/providers/reference/internal/magnum"
	"github.com/simrun/simrun/scenarios"
)

// Clouds are those for which it has a provider.
var Clouds = []string{scenarios.AWS, scenarios.Azure, scenarios.ClusterAPI, scenarios.GCE, scenarios.Magnum}

// Run runs the loop with the provider of the flags' cloud, until ctx ends.
func Run(ctx context.Context, config loop.Config, defects defect.Set) (err error) {
	config.Provider, err = NewProvider(ctx, config.Flags, config.Transport, defects)
	if err != nil {
		return err
	}
	config.Mistakes = loop.Mistakes{
		DeletesPods: defects.Has(defect.DeletesPods), EvictsUnmarked: defects.Has(defect.EvictsUnmarked),
		IgnoresOptOuts: defects.Has(defect.IgnoresOptOuts),
		KeepsMarks:     defects.Has(defect.KeepsMarks), NoSecondLook: defects.Has(defect.NoSecondLook),
		StopsAtError: defects.Has(defect.StopsAtError), StopsAtStranger: defects.Has(defect.StopsAtStranger),
		RemembersStrangers: defects.Has(defect.RemembersStrangers),
	}
	return loop.Run(ctx, config)
}

// NewProvider returns the provider of the flags' cloud.
func NewProvider(
	ctx context.Context, flags *caflags.Flags, transport http.RoundTripper, defects defect.Set,
) (loop.Provider, error) {
	client := &http.Client{Transport: transport, Timeout: loop.RequestTimeout}
	switch flags.Cloud {
	case scenarios.AWS:
		return aws.New(flags, client, defects), nil
	case scenarios.Azure:
		return azure.New(flags, client, defects)
	case scenarios.ClusterAPI:
		return clusterapi.New(flags, loop.RESTConfig(transport), defects)
	case scenarios.GCE:
		return gce.New(ctx, flags, client, defects)
	case scenarios.Magnum:
		return magnum.New(flags, client, defects), nil
	}
	return nil, fmt.Errorf("--cloud-provider is %q, and must be one of %s", flags.Cloud, strings.Join(Clouds, ", "))
}
