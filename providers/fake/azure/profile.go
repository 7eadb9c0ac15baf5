package azure

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/scenarios"
)

// What a client needs. The fake answers at the real host names, management.azure.com and
// login.microsoftonline.com.
const (
	Subscription  = "00000000-0000-4000-8000-000000000001"
	Tenant        = "00000000-0000-4000-8000-000000000002"
	ClientID      = "00000000-0000-4000-8000-000000000003"
	ClientSecret  = "simrun"
	ResourceGroup = "simrun"
	Location      = "eastus"
)

// providerConfig names the subscription, without which cluster-autoscaler would ask the metadata address.
const providerConfig = `{
  "subscriptionId": "` + Subscription + `", "resourceGroup": "` + ResourceGroup + `", "location": "` + Location + `",
  "tenantId": "` + Tenant + `", "aadClientId": "` + ClientID + `", "aadClientSecret": "` + ClientSecret + `",
  "vmType": "vmss"
}
`

// The tags by which cluster-autoscaler finds a set, and learns of its nodes.
const (
	enabledTag  = "cluster-autoscaler-enabled"
	clusterTag  = "cluster-autoscaler-name"
	templateTag = "k8s.io_cluster-autoscaler_node-template_"
)

const diskZoneLabel = "topology.disk.csi.azure.com/zone"

var naming = nodeshape.Naming{
	ZonePrefix: Location + "-", SpotKey: "kubernetes.azure.com/scalesetpriority", SpotValue: "spot",
	OwnLabels: []string{diskZoneLabel},
}

// Cloud returns this cloud, for fake.Start.
func Cloud() fake.Cloud { return cloud.Define(profile(), newBackend) }

func profile() catalog.Cloud {
	return catalog.Cloud{
		ReclaimNotice: 30 * time.Second,
		Name:          scenarios.Azure, Aliases: []string{"aks"}, Ops: operations(), Switches: switches(),
		Naming: naming, ProviderIDScheme: "azure", MultiZone: true, Victims: true, TemplateSizes: true,
		FailsLater: true, FalseReads: true, CheckTag: checkTag, Check: check,
		Access: catalog.Access{
			Hidden: []string{"AZURE_", "ARM_", "MSI_", "IDENTITY_", "IMDS_"},
			Credentials: []string{
				"AZURE_SUBSCRIPTION_ID=" + Subscription, "AZURE_TENANT_ID=" + Tenant,
				"AZURE_CLIENT_ID=" + ClientID, "AZURE_CLIENT_SECRET=" + ClientSecret,
			},
		},
		Provider: catalog.Provider{
			Config:       providerConfig,
			GPULabel:     "kubernetes.azure.com/accelerator",
			OptionPrefix: templateTag + "autoscaling-options_",
			Discovery: catalog.Discovery{
				Form:     "label:KEY=VALUE,...",
				Parse:    parseDiscovery,
				AnyTag:   true,
				Describe: func(g scenarios.Group) catalog.Discoverable { return catalog.Discoverable{Tags: ownersTags(g)} },
				Hint:     ", which have the tags " + enabledTag + "=true and " + clusterTag + "=" + wellknown.Cluster + " beside their cloudTags",
				Example:  func(string) string { return "label:" + enabledTag + "=true," + clusterTag + "=" + wellknown.Cluster },
			},
		},
	}
}

// ownersTags are those by which discovery finds a set, and learns its bounds.
func ownersTags(g scenarios.Group) map[string]string {
	tags := map[string]string{"min": strconv.Itoa(g.Min), "max": strconv.Itoa(g.Max)}
	if g.Managed {
		tags[enabledTag], tags[clusterTag] = "true", wellknown.Cluster
	}
	maps.Copy(tags, g.CloudTags)
	return tags
}

// parseDiscovery passes over min and max, which count only for a set without those tags.
func parseDiscovery(settings string) (catalog.Selector, error) {
	values, complete := catalog.Pairs(settings)
	selector := catalog.Selector{Tags: map[string][]string{}}
	for key, value := range values {
		if key != "min" && key != "max" {
			selector.Tags[key] = []string{value}
		}
	}
	if !complete || len(selector.Tags) == 0 {
		return selector, catalog.ErrMalformed
	}
	return selector, nil
}

func checkTag(key, _ string) error {
	switch {
	case key == "min" || key == "max":
		return errors.New("the tags min and max are the group's own min and max; set those")
	case strings.ContainsAny(key, `<>%&\?/`):
		return errors.New(`the name of a tag on azure cannot hold any of <>%&\?/`)
	}
	return nil
}

var validName = regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,62}\w)?$`)

func check(sc *scenarios.Scenario) (problems []catalog.Problem) {
	seen := map[string]string{}
	cloud.EachGroup(sc, func(path string, g scenarios.Group) {
		message := ""
		if earlier, taken := seen[strings.ToLower(g.Name)]; taken && earlier != g.Name {
			message = fmt.Sprintf("%q and %q are one name on azure, which ignores case; rename one", earlier, g.Name)
		} else if !validName.MatchString(g.Name) {
			message = fmt.Sprintf(`azure refuses the name %q; use up to 64 letters, digits, "-", "_" and "."`, g.Name)
		}
		if message != "" {
			problems = append(problems, catalog.Problem{Path: path + ".name", Message: message})
		}
		seen[strings.ToLower(g.Name)] = g.Name
	})
	return problems
}
