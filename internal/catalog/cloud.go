package catalog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// Cloud is the profile of a fake cloud: all that the rest of simrun knows of it, without running it.
type Cloud struct {
	Name string
	// Custom is set on one that another module has defined.
	Custom bool
	// Aliases are other words for it that users may write.
	Aliases  []string
	Ops      []Op
	Switches []Switch
	nodeshape.Naming
	// ProviderIDScheme starts the provider id of a real node on this cloud, before the colon.
	ProviderIDScheme string

	// Kinds lists the kinds of group, the default first. It is empty if there is only one.
	Kinds []string
	// Bounds is set if the cloud stores a group's minimum and maximum.
	Bounds bool
	// Victims is set if a group's owner can choose whom an unnamed shrink removes.
	Victims bool
	// MultiZone is set if one group can span zones.
	MultiZone bool
	// Mixed is set if one group can launch several instance types.
	Mixed bool
	// TemplateSizes is set if a group's template can state another cpu or memory than its nodes have.
	TemplateSizes bool
	// ManagedTags, if not nil, returns the cloudTags that put a group under the cloud's own Kubernetes service.
	ManagedTags func(group string) map[string]string
	// FailsLater is set if it accepts a write first, and reports the outcome in an operation.
	FailsLater bool
	// FalseReads is set if its answers take a group's size from World.ShownSize.
	FalseReads bool
	// PriceOps names the operations that tell what servers cost.
	PriceOps []string
	// Without lists the verbs that its author says cannot happen on it.
	Without []string
	// Processes lists what a group's owner can suspend.
	Processes []string
	// PagingSwitch, if any, names the switch that must be on for api.pageSize to split a group's members.
	PagingSwitch string
	// Patchable lists the objects that a patch step can change, and Detaches is set if a server can
	// leave its group and run on. Both follow from what the fake implements: see cloud.Define.
	Patchable []string
	Detaches  bool

	// Pools is set, in the same way, if it can have NodePools.
	Pools bool
	// Notifies is set, in the same way, if it gives news of its servers and images.
	Notifies bool
	// Subnets is set if its pods take their addresses from the servers' subnets.
	Subnets bool
	// ReclaimNotice, unless it is 0, replaces the default notice of a reclaim.
	ReclaimNotice time.Duration
	// LookUpType describes one of its own instance types. It may be nil.
	LookUpType func(name string) (_ scenarios.InstanceType, found bool)
	// InstanceTypes names those that a NodePool can launch, before the scenario adds its own.
	InstanceTypes []string
	// GroupPatches are merge patches of a group's object, which an exploration tries.
	GroupPatches []string
	// TagsAreLabels is set if cloudTags must be valid Kubernetes labels.
	TagsAreLabels bool
	// CheckTag refuses one of a group's cloudTags, and Check whatever else cannot apply. Either may be nil.
	CheckTag func(key, value string) error
	Check    func(*scenarios.Scenario) []Problem

	Access   Access
	Provider Provider
}

// Access leads a stock client of the cloud to the simulation, and away from the real service.
type Access struct {
	// Hidden are the starts of the names of the user's own variables, which no autoscaler may see.
	Hidden []string
	// Guards returns the variables, as NAME=VALUE, that keep this cloud's SDK from the user's files and
	// from a real metadata service. They are set on every cloud. It may be nil.
	Guards func(metadataHost string) []string
	// Credentials are set only on this cloud.
	Credentials []string
}

// FindCloud returns the cloud that a word means, in any case and by any of its names.
func (c Catalog) FindCloud(word string) (*Cloud, error) {
	name := strings.ToLower(strings.TrimSpace(word))
	for i := range c.Clouds {
		if cloud := &c.Clouds[i]; cloud.Name == name || slices.Contains(cloud.Aliases, name) {
			return cloud, nil
		}
	}
	if len(c.Clouds) == 1 {
		return nil, fmt.Errorf("the cloud here is %s, not %s", c.Clouds[0].Name, name)
	}
	return nil, fmt.Errorf("unknown cloud %s; %s", prose.Quote(word), prose.Suggest(name, c.CloudNames()))
}

// CloudNames lists the clouds.
func (c Catalog) CloudNames() (names []string) {
	for _, cloud := range c.Clouds {
		names = append(names, cloud.Name)
	}
	return names
}
