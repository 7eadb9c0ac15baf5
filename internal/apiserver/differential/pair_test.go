package differential

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/engine/faketest"
)

// side is a server, and what a client has learnt from it. While the servers agree, both sides hold
// as many of each thing, so an index picks the same on both.
type side struct {
	endpoint
	aliases aliases
	// copies holds the objects that it has answered with, by path.
	copies map[string][]*object
	// versions are those of its listings, and nextPages the paths that continue one.
	versions, nextPages []string
	watches             []stream
}

// pair sends the same requests to both servers.
type pair struct {
	subject    subject
	real, fake *side
	bench      *faketest.Bench
	// names are the objects to write to. The sentinel is written to only to find the end of a watch's events.
	names    []string
	sentinel string
	pokes    int
	copied   map[string]bool
	// seen counts the outcomes that both agreed on, such as "update 409".
	seen map[string]int
}

func newPair(t require.TestingT, server endpoint, s subject, accept string, seen map[string]int) *pair {
	newSide := func(e endpoint) *side {
		e.accept = accept
		return &side{endpoint: e, aliases: aliases{}, copies: map[string][]*object{}}
	}
	bench, fake := startFake(s)
	p := &pair{subject: s, real: newSide(server), fake: newSide(fake), bench: bench, copied: map[string]bool{}, seen: seen}
	p.setScene(t)
	p.readPage(t, "list", func(*side) string { return s.collection() + "?" })
	return p
}

func (p *pair) sides() [2]*side { return [2]*side{p.real, p.fake} }

func same(r request) func(*side) request { return func(*side) request { return r } }

func differ(t require.TestingT, what, diff string) {
	if diff != "" {
		t.Errorf("%s (-real +fake):\n%s", what, diff)
		t.FailNow()
	}
}

// compare sends each server its own form of a request, and returns the answers once they agree.
func (p *pair) compare(t require.TestingT, verb string, build func(*side) request) (answers [2]answer) {
	var normal [2]answer
	var r request
	for i, s := range p.sides() {
		r = build(s)
		a := s.send(t, r)
		answers[i], normal[i] = a, a
		normal[i].Body = s.aliases.normal(a.Body)
		if a.Body.GetUID() != "" {
			path := strings.TrimSuffix(r.path, "/"+a.Body.GetName())
			if path == p.subject.collection() {
				path = p.subject.path(a.Body.GetName())
			}
			s.copies[path] = append(s.copies[path], a.Body)
		}
	}
	differ(t, fmt.Sprint(r), cmp.Diff(normal[0], normal[1]))
	p.seen[fmt.Sprint(verb, " ", normal[0].Code)]++
	return answers
}

func (p *pair) write(t require.TestingT, verb, name string, build func(*side) request) {
	p.playControllers(t, name, p.compare(t, verb, build)[1])
}

func (p *pair) readPage(t require.TestingT, verb string, path func(*side) string) {
	answers := p.compare(t, verb, func(s *side) request { return request{method: http.MethodGet, path: path(s)} })
	for i, s := range p.sides() {
		if list := answers[i].Body; isList(list) {
			first, _, _ := strings.Cut(path(s), "&continue=")
			first, _, _ = strings.Cut(first, "&resourceVersion=")
			s.versions = append(s.versions, list.GetResourceVersion())
			if token := list.GetContinue(); token != "" {
				s.nextPages = append(s.nextPages, first+"&continue="+token)
			}
		}
	}
}

// compareEvents reads the watch at an index on both sides, up to and with the last event.
func (p *pair) compareEvents(t require.TestingT, index int, last func(event) bool) {
	var events [2][]event
	for i, s := range p.sides() {
		w := s.watches[index]
		giveUp := time.AfterFunc(patience, func() { w.Close() })
		defer giveUp.Stop()
		for done := false; !done; {
			e := w.next(t)
			done = e.Type == "ERROR" || last(e)
			if e.Type == "BOOKMARK" {
				e.Object.SetResourceVersion("")
			}
			if !passing(e) {
				events[i] = append(events[i], event{e.Type, s.aliases.normal(e.Object)})
			}
		}
	}
	differ(t, "a watch of "+p.subject.resource, cmp.Diff(events[0], events[1]))
	for _, e := range events[0] {
		p.seen["watch "+e.Type]++
	}
}

// drainWatches compares all that the open watches have to say.
func (p *pair) drainWatches(t require.TestingT) {
	if len(p.real.watches) == 0 {
		return
	}
	p.pokes++
	poke := fmt.Sprint(p.pokes)
	p.write(
		t,
		"patch",
		p.sentinel,
		same(
			request{
				http.MethodPatch,
				p.subject.path(p.sentinel),
				mergePatch,
				`{"metadata":{"annotations":{"poke":"` + poke + `"}}}`,
			},
		),
	)
	for i := range p.real.watches {
		p.compareEvents(t, i, func(e event) bool { return e.Object.GetAnnotations()["poke"] == poke })
	}
}

func (p *pair) closeWatches() {
	for _, s := range p.sides() {
		for _, w := range s.watches {
			w.Close()
		}
		s.watches = nil
	}
}
