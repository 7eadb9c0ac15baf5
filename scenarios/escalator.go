package scenarios

import "encoding/json"

// EscalatorConfig is Escalator's own node_groups document.
type EscalatorConfig struct {
	NodeGroups []EscalatorGroup `yaml:"node_groups" is:"required" json:"node_groups"`
}

// EscalatorGroup is one entry of it, as written: nil and empty mean omitted. Durations stay text,
// since Escalator parses them itself.
type EscalatorGroup struct {
	Name                   string `yaml:"name" is:"required" json:"name"`
	LabelKey               string `yaml:"label_key" json:"label_key,omitempty"`
	LabelValue             string `yaml:"label_value" json:"label_value,omitempty"`
	CloudProviderGroupName string `yaml:"cloud_provider_group_name" json:"cloud_provider_group_name,omitempty"`
	MinNodes               int    `yaml:"min_nodes" json:"min_nodes,omitempty"`
	MaxNodes               int    `yaml:"max_nodes" json:"max_nodes,omitempty"`
	DryMode                bool   `yaml:"dry_mode" json:"dry_mode,omitempty"`
	ScaleOnStarve          bool   `yaml:"scale_on_starve" json:"scale_on_starve,omitempty"`

	TaintUpperPercent *int `yaml:"taint_upper_capacity_threshold_percent" json:"taint_upper_capacity_threshold_percent,omitempty"`
	TaintLowerPercent *int `yaml:"taint_lower_capacity_threshold_percent" json:"taint_lower_capacity_threshold_percent,omitempty"`
	ScaleUpPercent    *int `yaml:"scale_up_threshold_percent" json:"scale_up_threshold_percent,omitempty"`
	SlowRemovalRate   *int `yaml:"slow_node_removal_rate" json:"slow_node_removal_rate,omitempty"`
	FastRemovalRate   *int `yaml:"fast_node_removal_rate" json:"fast_node_removal_rate,omitempty"`

	SoftDeleteGracePeriod string `yaml:"soft_delete_grace_period" json:"soft_delete_grace_period,omitempty"`
	HardDeleteGracePeriod string `yaml:"hard_delete_grace_period" json:"hard_delete_grace_period,omitempty"`
	ScaleUpCoolDownPeriod string `yaml:"scale_up_cool_down_period" json:"scale_up_cool_down_period,omitempty"`
	TaintEffect           string `yaml:"taint_effect" json:"taint_effect,omitempty"`
	MaxNodeAge            string `yaml:"max_node_age" json:"max_node_age,omitempty"`

	UnhealthyNodeGracePeriod      string `yaml:"unhealthy_node_grace_period" json:"unhealthy_node_grace_period,omitempty"`
	HealthCheckNewestNodesPercent int    `yaml:"health_check_newest_nodes_percent" json:"health_check_newest_nodes_percent,omitempty"`
	MaxUnhealthyNodesPercent      int    `yaml:"max_unhealthy_nodes_percent" json:"max_unhealthy_nodes_percent,omitempty"`

	AWS EscalatorAWS `yaml:"aws" json:"aws"`

	// Extra holds, as a JSON object, the keys that the built-in Escalator lacks. A newer one gets them as they are.
	Extra json.RawMessage `yaml:"extra" json:"extra,omitempty"`
}

// EscalatorAWS is the aws section of an EscalatorGroup. A launch template turns on fleet mode.
type EscalatorAWS struct {
	LaunchTemplateID          string   `yaml:"launch_template_id" json:"launch_template_id,omitempty"`
	LaunchTemplateVersion     string   `yaml:"launch_template_version" json:"launch_template_version,omitempty"`
	FleetInstanceReadyTimeout string   `yaml:"fleet_instance_ready_timeout" json:"fleet_instance_ready_timeout,omitempty"`
	Lifecycle                 string   `yaml:"lifecycle" json:"lifecycle,omitempty"`
	InstanceTypeOverrides     []string `yaml:"instance_type_overrides" json:"instance_type_overrides,omitempty"`
	ResourceTagging           bool     `yaml:"resource_tagging" json:"resource_tagging,omitempty"`

	// Extra is as in EscalatorGroup.
	Extra json.RawMessage `yaml:"extra" json:"extra,omitempty"`
}
