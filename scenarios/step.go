package scenarios

import (
	"encoding/json"
	"reflect"
	"time"
)

// Step is a trigger and exactly one verb.
type Step struct {
	At     time.Duration `yaml:"at"`
	Before string        `yaml:"before"`
	After  string        `yaml:"after"`
	// Nth counts from 1. It is 0 on a step with neither Before nor After.
	Nth      int     `yaml:"nth" is:"positive"`
	Repeat   *Repeat `yaml:"repeat"`
	Optional bool    `yaml:"optional"`

	APIFault      *APIFault      `yaml:"apiFault"`
	Apply         *Apply         `yaml:"apply"`
	Call          *Call          `yaml:"call"`
	CreateGroup   *Group         `yaml:"createGroup"`
	Curve         *Curve         `yaml:"curve"`
	DeleteGroup   *GroupRef      `yaml:"deleteGroup"`
	DeleteNode    *Nodes         `yaml:"deleteNode"`
	DeleteServer  *Nodes         `yaml:"deleteServer"`
	Deploy        *Deploy        `yaml:"deploy"`
	DetachServer  *Nodes         `yaml:"detachServer"`
	Drain         *NodeFault     `yaml:"drain"`
	DropWatch     *DropWatch     `yaml:"dropWatch"`
	HoldDeletion  *NodeFault     `yaml:"holdDeletion"`
	Load          *Load          `yaml:"load"`
	NeverJoin     *NeverJoin     `yaml:"neverJoin"`
	NeverReady    *NeverJoin     `yaml:"neverReady"`
	Patch         *Patch         `yaml:"patch"`
	Reclaim       *Reclaim       `yaml:"reclaim"`
	Resize        *Resize        `yaml:"resize"`
	Restart       *Restart       `yaml:"restart"`
	Rollout       *GroupRef      `yaml:"rollout"`
	ScaleWorkload *ScaleWorkload `yaml:"scaleWorkload"`
	SetPrice      *SetPrice      `yaml:"setPrice"`
	SlowJoin      *SlowJoin      `yaml:"slowJoin"`
	StaleReads    *StaleReads    `yaml:"staleReads"`
	Stockout      *Stockout      `yaml:"stockout"`
	StopNode      *NodeFault     `yaml:"stopNode"`
	Upgrade       *GroupRef      `yaml:"upgrade"`
	ZoneOutage    *ZoneFault     `yaml:"zoneOutage"`
	ZoneSplit     *ZoneFault     `yaml:"zoneSplit"`

	RecommendRebalance *Nodes        `yaml:"recommendRebalance"`
	ReleaseImage       *ReleaseImage `yaml:"releaseImage"`
	ScheduleRetirement *Retirement   `yaml:"scheduleRetirement"`

	Line int `yaml:"-"`
}

// Verb returns the key of the step's verb, such as deleteServer, or "" if it has none.
func (s Step) Verb() string {
	v := reflect.ValueOf(&s).Elem()
	for i := range v.NumField() {
		field := v.Field(i)
		if field.Kind() == reflect.Pointer && !field.IsNil() &&
			field.Type() != reflect.TypeFor[*Repeat]() {
			return v.Type().Field(i).Tag.Get("yaml")
		}
	}
	return ""
}

// Repeat fires a step again.
type Repeat struct {
	Every time.Duration `yaml:"every" is:"required,positive"`
	// Until is nil for the end of the run.
	Until *time.Duration `yaml:"until"`
}

// Nodes picks servers. Node is GROUP-N, or Oldest, Newest or Random, or empty for the whole group
// where the verb allows that. Group is always set once loaded.
type Nodes struct {
	Node  string `yaml:"node"`
	Group string `yaml:"group"`
	// Count is nil for one.
	Count *Amount       `yaml:"count" is:"positive"`
	Over  time.Duration `yaml:"over"`
	// Hosting, if not empty, limits the pick to the servers that have a pod of this workload.
	Hosting string `yaml:"hosting"`
}

// GroupRef names a group.
type GroupRef struct {
	Group string `yaml:"group"`
}

// ScaleWorkload changes demand.
type ScaleWorkload struct {
	Name     string `yaml:"name" is:"required"`
	Replicas int    `yaml:"replicas" is:"required"`
}

// Reclaim takes spot servers back after a notice.
type Reclaim struct {
	Nodes  `yaml:",inline"`
	Notice time.Duration `yaml:"notice" default:"2m"`
}

// Retirement is a scheduled event: the cloud ends servers after a notice.
type Retirement struct {
	Nodes  `yaml:",inline"`
	Notice time.Duration `yaml:"notice" default:"1h" is:"positive"`
}

// ReleaseImage puts a newer node image behind every alias.
type ReleaseImage struct{}

// NodeFault afflicts servers. Here and in every fault, For is 0 for a fault with no set end.
type NodeFault struct {
	Nodes `yaml:",inline"`
	For   time.Duration `yaml:"for" is:"positive"`
}

// The objects that a Patch can change.
const (
	ObjectNode    = "node"
	ObjectMachine = "machine"
	ObjectGroup   = "group"
)

// Patch is a JSON merge patch by someone other than the autoscaler.
type Patch struct {
	Nodes  `yaml:",inline"`
	Object string          `yaml:"object" oneof:"node machine group"`
	Merge  json.RawMessage `yaml:"merge" is:"required"`
}

// Resize is an operator's edit of a group. Nil leaves a number as it is.
type Resize struct {
	Group string `yaml:"group"`
	Size  *int   `yaml:"size"`
	Min   *int   `yaml:"min"`
	Max   *int   `yaml:"max"`
}

// The reasons for a Stockout.
const (
	Capacity = "capacity"
	Quota    = "quota"
)

// Stockout fails launches in a group or a zone.
type Stockout struct {
	Group  string        `yaml:"group"`
	Zone   string        `yaml:"zone"`
	Reason string        `yaml:"reason" default:"capacity" oneof:"capacity quota"`
	Allow  int           `yaml:"allow"`
	For    time.Duration `yaml:"for" is:"positive"`

	// InstanceType and CapacityType, if not empty, limit it to such launches.
	InstanceType string `yaml:"instanceType"`
	CapacityType string `yaml:"capacityType" oneof:"spot on-demand"`
}

// NeverJoin keeps new servers from registering, or under neverReady from turning Ready. Count is 0 for all.
type NeverJoin struct {
	Group string        `yaml:"group"`
	Count int           `yaml:"count" is:"positive"`
	For   time.Duration `yaml:"for" is:"positive"`
}

// SlowJoin makes new servers register late.
type SlowJoin struct {
	NeverJoin `yaml:",inline"`
	Delay     time.Duration `yaml:"delay" is:"required,positive"`
}

// ZoneFault afflicts a zone.
type ZoneFault struct {
	Zone string        `yaml:"zone" is:"required"`
	For  time.Duration `yaml:"for" is:"positive"`
}

// The effects of an APIFault.
const (
	EffectError     = "error"
	EffectThrottle  = "throttle"
	EffectConflict  = "conflict"
	EffectDelay     = "delay"
	EffectHang      = "hang"
	EffectLostReply = "lostReply"
	EffectFailLater = "failLater"
	EffectFalseRead = "falseRead"
)

// APIFault spoils the requests that match Op. Group is empty for every group, Count 0 for all,
// and Status and Code zero for the service's usual answer.
type APIFault struct {
	Op     string        `yaml:"op" is:"required"`
	Effect string        `yaml:"effect" oneof:"error throttle conflict delay hang lostReply failLater falseRead"`
	Group  string        `yaml:"group"`
	Skip   int           `yaml:"skip"`
	Count  int           `yaml:"count" is:"positive"`
	For    time.Duration `yaml:"for" is:"positive"`
	Status int           `yaml:"status"`
	Code   string        `yaml:"code"`
	Delay  time.Duration `yaml:"delay" is:"positive"`

	// Share, if not 0, is the chance that it hits a request.
	Share Fraction `yaml:"share" is:"positive"`
	// Rate, if not 0, is how many requests a second it lets through, after a first Burst.
	Rate  float64 `yaml:"rate" is:"positive"`
	Burst int     `yaml:"burst" is:"positive"`

	// Size is what a false read gives as the target of Group.
	Size *int `yaml:"size"`

	// Program, here and in the next two, is empty for every program.
	Program string `yaml:"program"`
}

// StaleReads makes reads and watches show the past.
type StaleReads struct {
	Op      string        `yaml:"op" is:"required"`
	Lag     time.Duration `yaml:"lag" is:"required,positive"`
	For     time.Duration `yaml:"for" is:"positive"`
	Program string        `yaml:"program"`
}

// DropWatch ends the watches of a Kubernetes resource, such as nodes, or of all with *.
type DropWatch struct {
	Resource string `yaml:"resource" default:"*"`
	Program  string `yaml:"program"`
}

// Restart kills a program and starts it again. Of several replicas it hits the leader, unless it names another.
type Restart struct {
	For time.Duration `yaml:"for" default:"10s"`
	// Program is empty for the autoscaler.
	Program string `yaml:"program"`
}

// The outcomes that a Call can expect.
const (
	ExpectOK    = "ok"
	ExpectError = "error"
)

// Call drives the provider directly, with exactly one of its first three fields.
type Call struct {
	DeleteNodes        []string      `yaml:"deleteNodes"`
	IncreaseSize       int           `yaml:"increaseSize" is:"positive"`
	DecreaseTargetSize int           `yaml:"decreaseTargetSize" is:"positive"`
	Group              string        `yaml:"group"`
	Times              int           `yaml:"times" default:"1" is:"positive"`
	Retries            int           `yaml:"retries"`
	Every              time.Duration `yaml:"every" default:"10s"`
	// Expect is empty for either outcome.
	Expect string `yaml:"expect" oneof:"ok error"`
}
