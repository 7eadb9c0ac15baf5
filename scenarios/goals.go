package scenarios

import "time"

// Goals say what the cluster's owner must be spared, whoever is to blame.
type Goals struct {
	// Off is set by writing `off` in place of the settings.
	Off        bool `yaml:"-"`
	StaysUp    Goal `yaml:"stays-up"`
	PodsRun    Goal `yaml:"pods-run"`
	NodesRenew Goal `yaml:"nodes-renew"`
	NoChurn    Goal `yaml:"no-churn"`
	NoWaste    Goal `yaml:"no-waste"`
}

// Named returns each goal's settings by its name.
func (g *Goals) Named() map[string]*Goal {
	return map[string]*Goal{
		"stays-up": &g.StaysUp, "pods-run": &g.PodsRun, "nodes-renew": &g.NodesRenew,
		"no-churn": &g.NoChurn, "no-waste": &g.NoWaste,
	}
}

// Goal tunes one goal.
type Goal struct {
	// Off is set by writing `off` in place of the settings.
	Off        bool `yaml:"-"`
	GoalLimits `yaml:",inline"`
	// Except names the workloads or groups that it leaves out, and Per gives some their own limits.
	Except []string              `yaml:"except"`
	Per    map[string]GoalLimits `yaml:"per"`
}

// GoalLimits say how much harm is too much. Nil keeps the default.
type GoalLimits struct {
	Within   *time.Duration `yaml:"within"`
	MinReady *Amount        `yaml:"minReady" is:"positive"`
	Times    *int           `yaml:"times"`
}
