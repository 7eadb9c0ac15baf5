package karpenter

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Budget limits how many of a pool's nodes may be disrupted at once.
type Budget struct {
	Nodes    string   `json:"nodes,omitempty"`
	Reasons  []string `json:"reasons,omitempty"`
	Schedule string   `json:"schedule,omitempty"`
	Duration string   `json:"duration,omitempty"`
}

// Allowed returns how many of so many nodes may be disrupted for a reason at some time.
func (d Disruption) Allowed(reason string, at time.Time, nodes int) int {
	allowed := math.MaxInt
	for _, b := range d.Budgets {
		// A budget that cannot be read stops every disruption.
		switch active, err := b.Active(at); {
		case err != nil:
			return 0
		case active && (len(b.Reasons) == 0 || slices.Contains(b.Reasons, reason)):
			limit, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(b.Nodes)), nodes, true)
			allowed = min(allowed, limit)
		}
	}
	return allowed
}

// Active reports whether the budget's window is open. Schedules are in UTC.
func (b Budget) Active(at time.Time) (bool, error) {
	if b.Schedule == "" && b.Duration == "" {
		return true, nil
	}
	if b.Schedule == "" || b.Duration == "" {
		return false, errors.New("a budget takes both schedule and duration, or neither")
	}
	schedule, err := cron.ParseStandard("TZ=UTC " + b.Schedule)
	if err != nil {
		return false, fmt.Errorf("%q is not a cron schedule: %w", b.Schedule, err)
	}
	length, err := time.ParseDuration(b.Duration)
	if err != nil {
		return false, fmt.Errorf("%q is not a duration, such as 8h", b.Duration)
	}
	return !schedule.Next(at.Add(-length)).After(at), nil
}

// Never is the length of a time that is left out, or is written as Never.
const Never = time.Duration(math.MaxInt64)

// Duration reads a length of time, such as expireAfter.
func Duration(text string) time.Duration {
	if d, err := time.ParseDuration(text); err == nil {
		return d
	}
	return Never
}
