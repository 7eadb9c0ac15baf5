package sim

import "slices"

// Status is the verdict on a run.
type Status string

// The verdicts.
const (
	// Passed means that no invariant was violated, and no goal missed.
	Passed Status = "passed"
	// Hurt means that a goal was missed, though no invariant was violated.
	Hurt Status = "hurt"
	// Failed means a violation that was not expected, or an expected one that did not come.
	Failed Status = "failed"
	// Known means that the run violated just what a known entry says.
	Known Status = "known"
	// Caught means that a defect of the reference violated what the scenario says it must.
	Caught Status = "caught"
	// Skipped means that this autoscaler cannot run the scenario.
	Skipped Status = "skipped"
	// Error means that the harness failed, so nothing is known of the autoscaler.
	Error Status = "error"
)

// Unexpected reports whether a run with this status needs a person's attention.
func (s Status) Unexpected() bool { return s == Hurt || s == Failed || s == Error }

// Result is the outcome of one run.
type Result struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	File        string `json:"file"`
	// Line is where the scenario starts in File.
	Line       int      `json:"line,omitempty"`
	Seed       int64    `json:"seed"`
	Autoscaler Identity `json:"autoscaler"`
	// Alongside says which other programs ran.
	Alongside []Identity `json:"alongside,omitempty"`
	Status    Status     `json:"status"`
	Reason    string     `json:"reason"`

	// Harm is what the cluster's owner suffered, whoever is to blame, in the order in which it began.
	Harm []Harm `json:"harm"`
	// Goals says how each goal ended: Held, Missed, Open or Off.
	Goals      []InvariantState `json:"goals"`
	Violations []Violation      `json:"violations"`
	Excused    []Violation      `json:"excused"`
	// Warnings are only in results that an earlier release saved: violations that left its verdict alone.
	Warnings   []Violation            `json:"warnings,omitempty"`
	Invariants []InvariantState       `json:"invariants"`
	Groups     map[string]GroupResult `json:"groups"`
	Steps      []StepResult           `json:"steps"`
	// Forbidden lists what a program asked for and its roles did not allow.
	Forbidden []Forbidden `json:"forbidden,omitempty"`
	// Faults says when the faults of the steps were in force, up to the first thousand.
	Faults []Fault `json:"faults,omitempty"`
	// Story is what led to the harm and the violations: steps, the autoscaler's writes, the servers that came and
	// went. It is left out of a run with neither, and its middle is cut from a long one.
	Story []Event `json:"story,omitempty"`
	// Stacks holds the goroutines of a run that was stuck, or the stack of a failed harness.
	Stacks string `json:"stacks,omitempty"`
	// Figures are left out of a run that did not reach its end.
	Figures *Figures `json:"figures,omitempty"`

	TraceHash      string  `json:"traceHash"`
	VirtualSeconds float64 `json:"virtualSeconds"`
	WallSeconds    float64 `json:"wallSeconds"`
	Reproduce      string  `json:"reproduce"`
}

// Violated names the invariants that the run violated, in the order of their first violations.
func (r Result) Violated() (names []string) {
	for _, v := range r.Violations {
		if !slices.Contains(names, v.Invariant) {
			names = append(names, v.Invariant)
		}
	}
	return names
}

// Missed names the goals that the run missed, in the order of their first harms.
func (r Result) Missed() (names []string) {
	for _, h := range r.Harm {
		if !slices.Contains(names, h.Goal) {
			names = append(names, h.Goal)
		}
	}
	return names
}

// Undecided reports whether the run ended with a deadline still running, or with harm that had just begun.
func (r Result) Undecided() bool {
	return slices.ContainsFunc(
		slices.Concat(r.Goals, r.Invariants),
		func(i InvariantState) bool { return i.State == Open },
	)
}

// programs returns the autoscaler, and then the programs alongside it.
func (r *Result) programs() []*Identity {
	all := []*Identity{&r.Autoscaler}
	for i := range r.Alongside {
		all = append(all, &r.Alongside[i])
	}
	return all
}

// programOf returns the one that a violation is put down to.
func (r *Result) programOf(v Violation) *Identity {
	all := r.programs()
	return all[max(slices.IndexFunc(all, func(id *Identity) bool { return id.Name == v.Program }), 0)]
}

// Forbidden is one thing that a program asked for, and that its roles do not allow.
type Forbidden struct {
	Program  string `json:"program,omitempty"`
	APIGroup string `json:"apiGroup"`
	Resource string `json:"resource"`
	Verb     string `json:"verb"`
	// AtSeconds is when a request was first refused for want of it, and Times how many were.
	AtSeconds float64 `json:"atSeconds"`
	Times     int     `json:"times"`
}

// Identity says which autoscaler ran, or which program alongside it.
type Identity struct {
	// Name is what the rest of the result calls it. Like every Program there, it is empty if only one process ran.
	Name        string   `json:"name,omitempty"`
	Kind        string   `json:"kind"`
	Version     string   `json:"version"`
	Args        []string `json:"args"`
	IgnoredArgs []string `json:"ignoredArgs"`
	Defects     []string `json:"defects"`
}

// Harm is one stretch of time in which a goal was missed, for a workload or else a group.
type Harm struct {
	Goal     string `json:"goal"`
	Workload string `json:"workload,omitempty"`
	Group    string `json:"group,omitempty"`
	// AtSeconds is when it began, and Seconds how long it lasted.
	AtSeconds float64 `json:"atSeconds"`
	Seconds   float64 `json:"seconds"`
	Message   string  `json:"message"`
	// Pods is the most that waited at once, under pods-run.
	Pods int `json:"pods,omitempty"`
	// Why is the cause, as it stood when the goal was missed.
	Why string `json:"why"`
}

// Violation is one broken promise.
type Violation struct {
	Invariant string  `json:"invariant"`
	AtSeconds float64 `json:"atSeconds"`
	Group     string  `json:"group"`
	Message   string  `json:"message"`
	// Program is the one at fault. It is empty for an assertion or a step.
	Program string `json:"program,omitempty"`
	// Excuse says why the autoscaler is not at fault, on an excused violation.
	Excuse string `json:"excuse,omitempty"`
	// Assertion is the name of the assertion that failed or, if it has none, its expression.
	Assertion string `json:"assertion,omitempty"`
	// Line is the scenario's line, for a step or an assertion.
	Line int `json:"line,omitempty"`
	// Stack is that of a crash.
	Stack string `json:"stack,omitempty"`
	// Callers is the autoscaler's own code that sent the request at fault, or that crashed, innermost
	// first. Where there was such a request and its callers could not be told, Untraced says why.
	Callers  []Caller `json:"callers,omitempty"`
	Untraced string   `json:"untraced,omitempty"`
	// Logged holds the errors that the autoscaler kept logging while it missed a deadline.
	Logged []LoggedError `json:"logged,omitempty"`
	// Resembles lists the built-in incidents that look like the same bug.
	Resembles []Incident `json:"resembles,omitempty"`
}

// Caller is one call on the autoscaler's stack.
type Caller struct {
	Function string `json:"function"`
	// File is the package's import path and the file's name.
	File string `json:"file"`
	Line int    `json:"line"`
	// Link leads to the line in the release that ran, if that is known.
	Link string `json:"link,omitempty"`
}

// LoggedError is the last of several lines of the autoscaler's log that differ only in their numbers.
type LoggedError struct {
	Text  string `json:"text"`
	Times int    `json:"times"`
}

// Incident is a scenario of the built-in corpus.
type Incident struct {
	Scenario string `json:"scenario"`
	// Source is where the bug was reported, and Avoid a setting that avoids it. Either may be empty.
	Source string `json:"source"`
	Avoid  string `json:"avoid,omitempty"`
}

// The ways in which an invariant can end.
const (
	// Held means that it had something to judge, and was not violated.
	Held = "held"
	// Violated means that it was, without an excuse.
	Violated = "violated"
	// Missed is a goal's word for that.
	Missed = "missed"
	// Partial means that it found nothing wrong, but had to leave something unjudged.
	Partial = "partial"
	// Off means that the scenario or the autoscaler's settings turn it off.
	Off = "off"
	// Idle means that it had nothing to judge.
	Idle = "idle"
	// Open means that a deadline was still running.
	Open = "open"
)

// InvariantState is how an invariant ended.
type InvariantState struct {
	Name string `json:"name"`
	// State is Held, Violated, Partial, Off, Idle or Open.
	State string `json:"state"`
	// Detail says what was left open or unjudged, or how many violations were not listed.
	Detail string `json:"detail,omitempty"`
}

// GroupResult is a group at the end of the run, and the range of its target.
type GroupResult struct {
	Target        int `json:"target"`
	Servers       int `json:"servers"`
	Ready         int `json:"ready"`
	LowestTarget  int `json:"lowestTarget"`
	HighestTarget int `json:"highestTarget"`
}

// StepResult says how often a step changed an answer or the world.
type StepResult struct {
	Line  int    `json:"line"`
	Verb  string `json:"verb"`
	Fired int    `json:"fired"`
}

// Fault is one stretch of time in which a step's fault was in force.
type Fault struct {
	Step         string  `json:"step"`
	FromSeconds  float64 `json:"fromSeconds"`
	UntilSeconds float64 `json:"untilSeconds"`
}

// EventKind sorts the lines of a trace.
type EventKind string

// The kinds of event.
const (
	// EventStep is a timeline step, or the end of its fault.
	EventStep EventKind = "step"
	// EventWrite and EventRead are the autoscaler's requests, with their answers.
	EventWrite EventKind = "write"
	EventRead  EventKind = "read"
	// EventChange is a change to a group, a server or a node, and EventPod one to a pod.
	EventChange EventKind = "change"
	EventPod    EventKind = "pod"
	// EventProcess is a start or an end of the autoscaler, or of a call step.
	EventProcess EventKind = "process"
	// EventLog is a line of the autoscaler's own log.
	EventLog       EventKind = "log"
	EventViolation EventKind = "violation"
	// EventHarm is the moment at which a goal is missed.
	EventHarm EventKind = "harm"
	// EventRepeat is a violation that the result only counts, since it lists many like it.
	EventRepeat EventKind = "repeat"
	// EventGap stands for the events cut from a long story.
	EventGap EventKind = "gap"
)

// Event is one line of a trace.
type Event struct {
	AtSeconds float64   `json:"atSeconds"`
	Kind      EventKind `json:"kind"`
	// Actor is who caused it: autoscaler, scenario or cloud.
	Actor string `json:"actor,omitempty"`
	// Program says which program or replica that was, if several ran.
	Program string `json:"program,omitempty"`
	Group   string `json:"group,omitempty"`
	Text    string `json:"text"`
	// Size is the event's group just after it or, for a request, just before.
	Size *Size `json:"size,omitempty"`
	// Pending counts the cluster's unscheduled pods just after a pod's event, which has no Size.
	Pending int `json:"pending,omitempty"`
	// Server is the one that changed, if any, and Phase what it is now: booting, ready, marked,
	// unready, deleting or gone.
	Server string `json:"server,omitempty"`
	Phase  string `json:"phase,omitempty"`
	// Request is the number of the autoscaler's request that the event is, or that set it off.
	Request int `json:"request,omitempty"`
	// Op is a request's operation, such as aws.SetDesiredCapacity.
	Op string `json:"op,omitempty"`
	// Failed is set on a request that got an error, or no answer.
	Failed bool `json:"failed,omitempty"`
	// Housekeeping is set on a request that changed nothing that is judged, such as a lease's renewal.
	Housekeeping bool `json:"housekeeping,omitempty"`
	// Workload is set on a pod's event, and on the event that tells how a workload starts.
	Workload *Pods `json:"workload,omitempty"`
	// Hashed is set if the trace hash covers the event.
	Hashed bool `json:"-"`
}

// Pods is a workload at one moment. A pod counts as ready only while it really runs.
type Pods struct {
	Name   string `json:"name"`
	Ready  int    `json:"ready"`
	Wanted int    `json:"wanted"`
}

// Size is a group at one moment. Pending counts the whole cluster's unscheduled pods.
type Size struct {
	Target  int `json:"target"`
	Ready   int `json:"ready"`
	Pending int `json:"pending"`
	// Intended is the target plus the decrements that retired no server. A change of the target is
	// judged only after its own event.
	Intended int `json:"intended"`
}
