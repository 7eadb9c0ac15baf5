package gce

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/scenarios"
)

// What a client needs. The fake answers at the real host name, compute.googleapis.com. Its metadata
// service answers at any host, since that service's client ignores proxies.
const (
	Project = "simrun"
	Region  = "us-central1"
)

var naming = nodeshape.Naming{
	ZonePrefix: Region + "-", SpotKey: "cloud.google.com/gke-spot", SpotValue: "true",
	OwnLabels: []string{"topology.gke.io/zone"},
}

const namePattern = `[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?`

var (
	validName = regexp.MustCompile(`^` + namePattern + `$`)
	// Clients find a zone's region by cutting at the last hyphen.
	validZone = regexp.MustCompile(`^` + Region + `-[a-z0-9]+$`)
)

// Cloud returns this cloud, for fake.Start.
func Cloud() fake.Cloud { return cloud.Define(profile(), newBackend) }

func profile() catalog.Cloud {
	return catalog.Cloud{
		Name: scenarios.GCE, Aliases: []string{"gcp"}, Ops: operations(), Switches: switches(),
		Naming: naming, ProviderIDScheme: "gce", PagingSwitch: paginated.Name, TagsAreLabels: true, Check: check,
		FailsLater: true, FalseReads: true,
		Access: catalog.Access{
			Hidden: []string{"GOOGLE_", "GCE_", "CLOUDSDK_"},
			Guards: func(metadataHost string) []string { return []string{"GCE_METADATA_HOST=" + metadataHost} },
		},
		Provider: catalog.Provider{
			GPULabel:     "cloud.google.com/gke-accelerator",
			Options:      []string{"--regional=true"},
			GroupID:      func(g scenarios.Group) string { return groupURL(Project, naming.Zone(g.Zones[0]), g.Name) },
			ParseGroupID: parseGroupURL,
			// A prefix is taken to cover every zone, as its writer means, whatever --regional says.
			Discovery: catalog.Discovery{
				Form: "mig:namePrefix=PREFIX,min=N,max=N", Parse: parseDiscovery,
				Describe: func(g scenarios.Group) catalog.Discoverable { return catalog.Discoverable{Name: g.Name} },
				Example:  func(prefix string) string { return "mig:namePrefix=" + prefix + ",min=1,max=8" },
			},
		},
	}
}

func groupURL(project, zone, name string) string {
	return "https://www.googleapis.com/compute/v1/projects/" + project + "/zones/" + zone + "/instanceGroups/" + name
}

var anyGroupURL = regexp.MustCompile(`^https://.*/projects/([^/]+)/zones/([^/]+)/instanceGroups/([^/]+)$`)

func parseGroupURL(text string) (name, id string, err error) {
	match := anyGroupURL.FindStringSubmatch(text)
	if match == nil {
		return "", "", fmt.Errorf("%q is not the URL of an instance group: write %s", text, groupURL(Project, "ZONE", "NAME"))
	}
	return match[3], groupURL(match[1], match[2], match[3]), nil
}

func parseDiscovery(settings string) (catalog.Selector, error) {
	values, _ := catalog.Pairs(settings)
	if _, given := values["min"]; !given {
		values["min"] = "0"
	}
	if len(values) != 3 || values["namePrefix"] == "" || values["max"] == "" {
		return catalog.Selector{}, errors.New("it takes namePrefix, max and optionally min")
	}
	bounds, err := catalog.ParseRange(values["min"], values["max"])
	if err != nil {
		return catalog.Selector{}, err
	}
	if bounds.Max == 0 {
		return catalog.Selector{}, errors.New("the maximum must be at least 1")
	}
	names, err := regexp.Compile("^" + values["namePrefix"] + ".+")
	return catalog.Selector{Name: names, Bounds: &bounds}, err
}

func check(sc *scenarios.Scenario) (problems []catalog.Problem) {
	refuse := func(path, format string, args ...any) {
		problems = append(problems, catalog.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	}
	spellings := map[string]string{}
	cloud.EachGroup(sc, func(path string, g scenarios.Group) {
		if !validName.MatchString(g.Name) {
			refuse(
				path+".name",
				`gce refuses the group name %q; use lower-case letters, digits and "-", and start with a letter`,
				g.Name,
			)
		}
		for _, zone := range g.Zones {
			full := naming.Zone(zone)
			switch earlier, seen := spellings[full]; {
			case !validZone.MatchString(full):
				refuse(
					path+".zones",
					"the zone %q is not in %s, the region of gce; write a zone such as a or %[2]s-a",
					zone,
					Region,
				)
			case seen && earlier != zone:
				refuse(path+".zones", "%q and %q are the same zone on gce; spell it one way", earlier, zone)
			default:
				spellings[full] = zone
			}
		}
	})
	return problems
}
