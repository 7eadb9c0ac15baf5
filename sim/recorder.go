package sim

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/goals"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// recorder turns the ledger into the trace, its hash and the story. It is the engine's Witness.
type recorder struct {
	world     *world.World
	trace     func(Event)
	hash      hash.Hash
	story     story
	judges    *judges
	owner     *goals.Owner
	faults    []Fault
	forbidden []Forbidden
	// held keeps what a request changes until its own line, with the answer, has gone ahead.
	held    []heldEvent
	holding bool
	// before is the size of that request's group before it.
	before Size
	// refused holds why each group's latest launch failed.
	refused map[*world.Group]string
	scratch []byte

	targets             map[*world.Group]autoscaler.Bounds
	violations, excused []Violation
	// atFault holds the request that each of the violations is put down to, or nil.
	atFault []*world.Request
	// lastWrite is the latest that changed anything, and lastWriteAt when it did.
	lastWrite   *world.Request
	lastWriteAt time.Duration
	errors      map[*world.Program]*errorLog
	// stirredAt is when anything last happened but reads, and inForce counts the faults that are not over.
	stirredAt time.Duration
	inForce   int
}

type heldEvent struct {
	Event
	told bool
}

func newRecorder(w *world.World, trace func(Event)) *recorder {
	r := &recorder{
		world:   w,
		trace:   trace,
		hash:    sha256.New(),
		targets: map[*world.Group]autoscaler.Bounds{},
		refused: map[*world.Group]string{},
	}
	r.errors = map[*world.Program]*errorLog{}
	for _, p := range w.Programs {
		r.errors[p] = &errorLog{}
	}
	w.Observe(r.observe)
	return r
}

func (r *recorder) sum() string { return hex.EncodeToString(r.hash.Sum(nil)[:8]) }

// opening tells the state at time 0, in place of every step of setting it up.
func (r *recorder) opening() {
	for _, g := range r.world.Groups {
		text := fmt.Sprintf("%s starts at %d (minimum %d, maximum %d)", g.Name, g.Target, g.Min, g.Max)
		if g.Pool != nil {
			text = fmt.Sprintf("the NodePool %s starts with %s", g.Name, prose.Plural(g.Target, "node"))
		}
		r.add(r.event(EventChange, world.Cloud, g, text), true)
		r.traceFirstServers(g)
	}
	for _, wl := range r.world.Workloads {
		text := fmt.Sprintf("%s starts with %d running and %d pending", wl.Name, wl.Running, wl.Pending)
		e := r.event(EventChange, world.Cloud, nil, text)
		e.Workload = podsOf(wl)
		r.add(e, true)
	}
}

func (r *recorder) observe(c *world.Change) {
	switch g := c.Group; c.Kind {
	case world.GroupCreated:
		r.targets[g] = autoscaler.Bounds{Min: g.Target, Max: g.Target}
	case world.TargetChanged:
		r.targets[g] = autoscaler.Bounds{Min: min(r.targets[g].Min, c.To), Max: max(r.targets[g].Max, c.To)}
	case world.ServerLaunched, world.DeletionBegan, world.ServerUnlisted:
		// This is how the size of a pool changes.
		if r.world.Started() {
			r.targets[g] = autoscaler.Bounds{Min: min(r.targets[g].Min, g.Target), Max: max(r.targets[g].Max, g.Target)}
		}
	case world.Requested:
		r.holding = true
		if groups := c.Request.Groups; len(groups) == 1 {
			r.before = r.size(groups[0])
		}
		return
	case world.Answered:
		r.holding = false
		r.request(c.Request)
		if c.Request.Op.Write && !c.Request.Incidental && len(r.held) > 0 {
			r.lastWrite, r.lastWriteAt = c.Request, r.world.Now()
		}
		for _, e := range r.held {
			r.publish(e.Event, e.told)
		}
		r.held = r.held[:0]
		return
	}
	if !r.world.Started() {
		return
	}
	if kind, text := describe(r.world, c); text != "" {
		e := r.event(kind, c.Cause.Actor, c.Group, text)
		e.Program = r.nameOf(c.Cause.Client)
		switch {
		case c.Pod != nil:
			e.Pending = r.world.Pending
			if r.trace != nil {
				e.Workload = podsOf(c.Pod.Workload)
			}
		case c.Workload != nil && r.trace != nil:
			e.Workload = podsOf(c.Workload)
		case c.Server != nil:
			e.Server, e.Phase = c.Server.Name, phase(c.Server)
		}
		r.add(e, r.worthTelling(c))
	}
}

// worthTelling keeps pods, retried launches and the routine end of a deletion out of the story.
func (r *recorder) worthTelling(c *world.Change) bool {
	switch c.Kind {
	case world.ServerLaunched:
		delete(r.refused, c.Group)
	case world.LaunchRefused:
		again := r.refused[c.Group] == c.Text
		r.refused[c.Group] = c.Text
		return !again
	case world.NodeClaimRemoved:
		return false
	case world.ServerStopped, world.NodeChanged, world.NodeRemoved:
		return !c.Server.State.Deleting || c.Server.State.Running
	}
	return c.Pod == nil && c.Claim == nil
}

func (r *recorder) size(g *world.Group) Size {
	return Size{Target: g.Target, Ready: g.Count.Ready, Pending: r.world.Pending, Intended: r.judges.intended(g)}
}

func podsOf(wl *world.Workload) *Pods {
	return &Pods{Name: wl.Name, Ready: wl.Serving, Wanted: wl.Wanted()}
}

func (r *recorder) request(request *world.Request) {
	told := !request.Incidental && (request.Op.Write || request.Fault != nil)
	if request.Lacks != nil {
		told = r.noteForbidden(request)
	}
	if !told && r.trace == nil {
		return
	}
	var g *world.Group
	if len(request.Groups) == 1 {
		g = request.Groups[0]
	}
	kind, text := EventRead, request.Op.Name
	if request.Op.Write {
		kind = EventWrite
	}
	if request.Summary != "" {
		text += " " + request.Summary
	}
	e := r.event(kind, world.Autoscaler, g, text+" -> "+request.Outcome)
	e = from(r.nameOf(request.Client), e)
	if g != nil {
		*e.Size = r.before
	}
	e.Op, e.Housekeeping = request.Op.Name, request.Incidental && len(r.held) == 0
	e.Request, e.Failed, e.Hashed = request.Number, request.Failed, request.Op.Write && !request.Incidental
	r.publish(e, told)
}

// noteForbidden counts a request that its roles refused, and reports whether it is the first about that resource.
func (r *recorder) noteForbidden(request *world.Request) (first bool) {
	lacks := request.Lacks
	f := Forbidden{APIGroup: lacks.APIGroup, Resource: lacks.Resource, Verb: lacks.Verb, Times: 1}
	if len(r.world.Clients) > 1 {
		f.Program = request.Client.Program.Name
	}
	f.AtSeconds, first = r.world.Now().Seconds(), true
	for i, old := range r.forbidden {
		alike := old.Program == f.Program && old.APIGroup == f.APIGroup && old.Resource == f.Resource
		if alike && old.Verb == f.Verb {
			r.forbidden[i].Times++
			return false
		}
		first = first && !alike
	}
	r.forbidden = append(r.forbidden, f)
	return first
}

// nameOf returns "" for no client, and for one that is alone in the run.
func (r *recorder) nameOf(c *world.Client) string {
	if c == nil || len(r.world.Clients) == 1 {
		return ""
	}
	return c.Name()
}

// from has an event say which program it comes from, unless the name is empty.
func from(program string, e Event) Event {
	if program != "" {
		e.Program, e.Text = program, program+": "+e.Text
	}
	return e
}

func (r *recorder) event(kind EventKind, actor world.Actor, g *world.Group, text string) Event {
	e := Event{
		AtSeconds: r.world.Now().Seconds(),
		Kind:      kind,
		Actor:     actor.String(),
		Text:      text,
		Hashed:    kind == EventChange || kind == EventPod,
	}
	if cause := r.world.Cause().Request; cause != nil && (kind == EventChange || kind == EventViolation) {
		e.Request = cause.Number
	}
	if g != nil {
		e.Group = g.Name
		if kind != EventPod {
			e.Size = new(r.size(g))
		}
	}
	return e
}

func (r *recorder) add(e Event, told bool) {
	if r.holding {
		r.held = append(r.held, heldEvent{e, told})
	} else {
		r.publish(e, told)
	}
}

// publish passes an event on, and to the story if it is told there.
func (r *recorder) publish(e Event, told bool) {
	if e.Hashed {
		r.scratch = append(append(binary.BigEndian.AppendUint64(r.scratch[:0], uint64(r.world.Now())), e.Text...), 0)
		r.hash.Write(r.scratch)
	}
	if e.Hashed || told {
		r.stirredAt = r.world.Now()
	}
	if told {
		r.story.add(e)
	}
	if r.trace != nil {
		r.trace(e)
	}
}

const mostFaults = 1000

// Fault records how long a step's fault lasts.
func (r *recorder) Fault(step string, f *world.Fault) {
	r.inForce++
	f.Over = func() { r.inForce-- }
	if i := len(r.faults); i < mostFaults {
		r.faults = append(
			r.faults,
			Fault{Step: step, FromSeconds: r.world.Now().Seconds(), UntilSeconds: r.world.Scenario.Duration.Seconds()},
		)
		f.Over = func() { r.inForce, r.faults[i].UntilSeconds = r.inForce-1, r.world.Now().Seconds() }
	}
}

func (r *recorder) Note(of *world.Client, text string) {
	e := r.event(EventProcess, world.Autoscaler, nil, text)
	e.Program = r.nameOf(of)
	r.add(e, true)
}

func (r *recorder) Log(of *world.Client, line string) {
	r.errors[of.Program.Principal].add(r.world.Now(), line)
	if r.trace != nil {
		r.trace(from(r.nameOf(of), r.event(EventLog, world.Autoscaler, nil, line)))
	}
}

func (r *recorder) Settle() {
	r.owner.Settle()
	r.judges.settle()
}

func (r *recorder) harm(h goals.Harm) {
	r.add(r.event(EventHarm, world.Cloud, r.world.Group(h.Group), h.Goal+": "+h.Message), true)
}
