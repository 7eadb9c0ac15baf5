package scenarios

import "time"

// Apply makes new objects and workloads, and changes old ones, as kubectl apply does.
type Apply struct {
	Objects   []Object   `yaml:"objects"`
	Workloads []Workload `yaml:"workloads"`
}

// Deploy replaces a workload's pods, as kubectl rollout restart does. If it is Broken, the new ones never turn ready.
type Deploy struct {
	Name   string `yaml:"name" is:"required"`
	Broken bool   `yaml:"broken"`
}

// Load sets how much CPU a workload's ready pods use between them.
type Load struct {
	Name string   `yaml:"name" is:"required"`
	CPU  MilliCPU `yaml:"cpu" is:"required"`
}

// Curve plays a series of a workload's replicas, or of its load in cores. It has exactly one of the two.
type Curve struct {
	Name     string `yaml:"name" is:"required"`
	Replicas Series `yaml:"replicas"`
	CPU      Series `yaml:"cpu"`
	// Column picks the values from a CSV file that has several series. It is empty once loaded.
	Column string `yaml:"column"`
}

// Series is in order of time. A file gives it as a mapping from times to values, or as the path of a CSV file.
type Series []Point

// Point is a value that holds from At after the step's own time.
type Point struct {
	At    time.Duration
	Value float64
}

// Workload returns the name of the one that the step's verb acts on, or "" if it has none.
func (s Step) Workload() string {
	switch {
	case s.ScaleWorkload != nil:
		return s.ScaleWorkload.Name
	case s.Deploy != nil:
		return s.Deploy.Name
	case s.Load != nil:
		return s.Load.Name
	case s.Curve != nil:
		return s.Curve.Name
	}
	return ""
}
