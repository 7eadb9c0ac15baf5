package azure

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// skuOf returns the size that the scenario gives, or else the smallest of one series that has the cores.
func skuOf(g scenarios.Group) string {
	if g.InstanceType != "" {
		return g.InstanceType
	}
	cores := 2
	for cores < 64 && scenarios.MilliCPU(cores*1000) < g.CPU {
		cores *= 2
	}
	return fmt.Sprintf("Standard_D%ds_v3", cores)
}

// inTag spells a key as a tag's name can hold it.
var inTag = strings.NewReplacer("_", "~2", "/", "_")

// tagsOf tells cluster-autoscaler all that the scenario lets it know of a set's new nodes.
func (c *backend) tagsOf(set *scaleSet) map[string]string {
	told, node := nodeshape.Told(set.Spec), c.w.Template(set.Group)
	tags := map[string]string{
		templateTag + "resources_cpu":    strconv.FormatInt(int64(told.CPU), 10) + "m",
		templateTag + "resources_memory": strconv.FormatInt(int64(told.Memory), 10),
	}
	for name, amount := range told.Resources {
		tags[templateTag+"resources_"+inTag.Replace(name)] = strconv.Itoa(amount)
	}
	for key, value := range node.Labels {
		// It has these from the set itself.
		if key != wellknown.ZoneLabel && key != wellknown.InstanceTypeLabel && !strings.HasPrefix(key, "kubernetes.io/") {
			tags[templateTag+"label_"+inTag.Replace(key)] = value
		}
	}
	for _, taint := range node.Taints {
		tags[templateTag+"taint_"+inTag.Replace(taint.Key)] = taint.Value + ":" + taint.Effect
	}
	maps.Copy(tags, ownersTags(set.Spec))
	return tags
}
