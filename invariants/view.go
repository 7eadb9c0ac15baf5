package invariants

import "time"

// View is the cluster at one instant, as a scenario's assertions see it. Only simrun implements it.
type View interface {
	// Now is the time since the run began.
	Now() time.Duration
	// Ended reports whether this is the last instant of the run.
	Ended() bool
	// Groups returns the scenario's groups by name. One that is not there yet is all zeroes.
	Groups() map[string]Group
	// Nodes returns, by names such as workers-0, the servers that exist.
	Nodes() map[string]Node
	// Workloads returns the workloads by name.
	Workloads() map[string]Workload
	// Calls counts the requests so far, failed ones too, for an operation or a pattern such as cloud.write.
	Calls(op string) int

	// sealed lets View gain methods without breaking anyone.
	sealed()
}

// Group is a group as an assertion sees it.
type Group struct {
	Target int `cel:"target"`
	Min    int `cel:"min"`
	Max    int `cel:"max"`
	// Servers counts the members that exist, booting and deleting ones too.
	Servers int `cel:"servers"`
	// Ready counts the working servers, and Schedulable those of them with no mark or cordon.
	Ready       int `cel:"ready"`
	Schedulable int `cel:"schedulable"`
	// Marked counts the servers that are marked for a deletion that has not begun.
	Marked       int `cel:"marked"`
	Unregistered int `cel:"unregistered"`
	// Outside counts the servers that were launched for it and are in no group.
	Outside int `cel:"outside"`
	// Launched and Removed count from time 0.
	Launched int           `cel:"launched"`
	Removed  int           `cel:"removed"`
	Oldest   time.Duration `cel:"oldest"`
	// NodeHours is for how long its servers have existed since time 0, and Cost that at its price.
	NodeHours float64 `cel:"nodeHours"`
	Cost      float64 `cel:"cost"`
}

// Node is a server and its Node, as an assertion sees them.
type Node struct {
	Exists   bool `cel:"exists"`
	Ready    bool `cel:"ready"`
	Marked   bool `cel:"marked"`
	Cordoned bool `cel:"cordoned"`
}

// Workload counts a workload's pods, as an assertion sees them.
type Workload struct {
	// Running includes those that are stopping.
	Running int `cel:"running"`
	Pending int `cel:"pending"`
	Evicted int `cel:"evicted"`
	// Ready counts the pods that both run and are ready.
	Ready int `cel:"ready"`
	// Replicas is how many it wants, and Updated counts those of its newest template that are not stopping.
	Replicas int `cel:"replicas"`
	Updated  int `cel:"updated"`
}
