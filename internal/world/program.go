package world

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// Program is the scenario's autoscaler, or one alongside it.
type Program struct {
	Name string
	Spec scenarios.Autoscaler
	// Scales is set if it is an autoscaler.
	Scales bool
	// Principal answers for what it does. That is the program itself, unless it only serves the autoscaler's
	// calls, as a provider does over gRPC.
	Principal *Program
	Clients   []*Client
	// Leader is the replica that last took its lease, or nil.
	Leader *Client
	// lease names the first that a replica took, which is that of the election.
	lease string
}

// Client is one copy of a program, through all its lives.
type Client struct {
	Program *Program
	// Number counts the clients of all programs from 0, and Replica those of its own.
	Number, Replica int
	Running         bool

	// renewal is the latest request of this life by which it held the lease, for term.
	renewal *Request
	term    time.Duration
}

func (w *World) addPrograms() {
	for i, spec := range w.Scenario.Programs() {
		p := &Program{Name: catalog.NameOf(spec), Spec: spec, Scales: i == 0 || catalog.Scales(spec.Kind)}
		w.Programs = append(w.Programs, p)
		p.Principal = p
		if i > 0 && spec.Kind == scenarios.KindCommand && len(spec.Ports) > 0 &&
			w.Scenario.Autoscaler.Kind != scenarios.KindNone {
			p.Principal = w.Programs[0]
		}
		for replica := range max(spec.Replicas, 1) {
			c := &Client{Program: p, Number: len(w.Clients), Replica: replica}
			p.Clients, w.Clients = append(p.Clients, c), append(w.Clients, c)
		}
	}
}

// Name tells the client from all others.
func (c *Client) Name() string {
	if len(c.Program.Clients) == 1 {
		return c.Program.Name
	}
	return catalog.ReplicaName(c.Program.Name, c.Replica)
}

// Who names a client in a sentence. One that is alone in the run needs no name.
func (w *World) Who(c *Client) string {
	if c == nil || len(w.Clients) == 1 {
		return "the autoscaler"
	}
	return c.Name()
}

// WhoAll is Who for the program of some clients.
func (w *World) WhoAll(clients []*Client) string {
	if len(clients) == 0 || len(w.Programs) == 1 {
		return "the autoscaler"
	}
	return clients[0].Program.Name
}

// Leading returns the replica that leads or, if none does, the first that runs.
func (p *Program) Leading() *Client {
	if p.Leader != nil && p.Leader.Running {
		return p.Leader
	}
	return p.Clients[max(slices.IndexFunc(p.Clients, func(c *Client) bool { return c.Running }), 0)]
}

// Standby reports whether another replica runs and leads. The client may be nil.
func (c *Client) Standby() bool {
	return c != nil && c.Program.Leader != nil && c.Program.Leader != c && c.Program.Leader.Running
}

// Tenure returns until when the client may believe that it leads, if it has led in this life. That counts from
// when it heard of its last renewal.
func (c *Client) Tenure() (until time.Duration, led bool) {
	if c == nil || c.renewal == nil {
		return 0, false
	}
	return c.renewal.Ended + min(c.term, Never-c.renewal.Ended), true
}

// Entitled reports whether the client's last renewal was sent so lately that no other replica could yet have seen
// it run out.
func (c *Client) Entitled(at time.Duration) bool {
	return c.renewal != nil && at-c.renewal.Sent < c.term
}

// Term is how long a lease lasts that the client has taken.
func (c *Client) Term() time.Duration { return c.term }

// SetRunning begins or ends a life.
func (c *Client) SetRunning(running bool) { c.Running, c.renewal = running, nil }

// WriteLease records that the present request holds a lease for a term, or gives it up if that is 0.
func (w *World) WriteLease(name string, term time.Duration) {
	r := w.cause.Request
	if r == nil || r.Client == nil || r.Client.Program.Spec.Replicas == 0 {
		return
	}
	c, p := r.Client, r.Client.Program
	if p.lease != "" && p.lease != name || term == 0 && p.Leader != c {
		return
	}
	p.lease, c.term = name, term
	// A renewal that comes through after its sender's death gives the next life nothing.
	if c.Running {
		c.renewal = r
	}
	if term == 0 {
		p.Leader = nil
	} else if p.Leader != c {
		p.Leader = c
		w.Emit(Change{Kind: Elected})
	}
}

// Targeted returns the clients that a step's program key means now, or nil for all if it is empty.
func (w *World) Targeted(name string) []*Client {
	for _, t := range catalog.Targets(w.Scenario) {
		switch p := w.Programs[t.Program]; {
		case name == "" || t.Name != name:
		case t.Replica == catalog.Every:
			return p.Clients
		case t.Replica == catalog.Leading:
			return []*Client{p.Leading()}
		default:
			return []*Client{p.Clients[t.Replica]}
		}
	}
	return nil
}

// ByOutsider reports whether the present change comes from a step, or from a program that does not tend the group.
func (w *World) ByOutsider(g *Group) bool {
	c := w.cause.Client
	return w.cause.Actor == Scenario || c != nil && g.Tender != nil && c.Program.Principal != g.Tender
}
