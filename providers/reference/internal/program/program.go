// Package program is the reference autoscaler's main function, in-process and as a binary.
package program

import (
	"context"
	"fmt"
	"net/http"

	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/aws"
	"github.com/simrun/simrun/providers/reference/internal/clusterapi"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/gce"
	"github.com/simrun/simrun/providers/reference/internal/magnum"
	"github.com/simrun/simrun/scenarios"
)

// Run runs the loop with the provider of the flags' cloud, until ctx ends.
func Run(ctx context.Context, config loop.Config, defects defect.Set) (err error) {
	client := &http.Client{Transport: config.Transport, Timeout: loop.RequestTimeout}
	switch flags := config.Flags; flags.Cloud {
	case scenarios.AWS:
		config.Provider = aws.New(flags, client, defects)
	case scenarios.ClusterAPI:
		config.Provider, err = clusterapi.New(flags, loop.RESTConfig(config.Transport), defects)
	case scenarios.GCE:
		config.Provider, err = gce.New(ctx, flags, client, defects)
	case scenarios.Magnum:
		config.Provider = magnum.New(flags, client, defects)
	default:
		err = fmt.Errorf("--cloud-provider is %q, and must be aws, clusterapi, gce or magnum", flags.Cloud)
	}
	if err != nil {
		return err
	}
	config.Mistakes = loop.Mistakes{
		KeepsMarks: defects.Has(defect.KeepsMarks), NoSecondLook: defects.Has(defect.NoSecondLook),
		StopsAtError: defects.Has(defect.StopsAtError), StopsAtStranger: defects.Has(defect.StopsAtStranger),
	}
	return loop.Run(ctx, config)
}
