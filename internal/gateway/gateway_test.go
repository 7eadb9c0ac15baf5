package gateway_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// counter is a service in zone a with one number, which /add raises, /get reads and /watch follows.
type counter struct {
	*faketest.Bench
	n       int
	streams []*gateway.Stream
}

func newCounter(change func(*scenarios.Scenario)) *counter {
	sc := &scenarios.Scenario{
		Groups: []scenarios.Group{scenariofile.DefaultGroup("a", 0), scenariofile.DefaultGroup("b", 0)},
		API:    scenarios.API{Latency: new(2 * time.Second)},
	}
	if change != nil {
		change(sc)
	}
	c := &counter{}
	c.Bench = faketest.New(sc, faketest.Plain(nil, c))
	return c
}

func (c *counter) Serves(r *driver.Request) bool { return r.URL.Host == "counter" }

func (c *counter) Parse(r *driver.Request) (*gateway.Call, error) {
	name := r.URL.Path[1:]
	if name != "add" && name != "get" && name != "watch" {
		return nil, errors.New("no such operation")
	}
	return &gateway.Call{
		Op:     catalog.Op{Name: name, Write: name == "add"},
		Zone:   "a",
		Groups: c.World.Groups[:1],
		Apply: func() gateway.Response {
			response := gateway.Response{Status: http.StatusOK}
			switch name {
			case "add":
				c.n++
				for _, s := range c.streams {
					s.SendNews(c.World.Now(), []byte(strconv.Itoa(c.n)))
				}
			case "watch":
				response.Stream = func(s *gateway.Stream) { c.streams = append(c.streams, s) }
			}
			response.Body = []byte(strconv.Itoa(c.n))
			return response
		},
	}, nil
}

func (c *counter) Fail(_ *gateway.Call, f gateway.Failure) gateway.Response {
	return gateway.Response{Status: max(f.Status, http.StatusInternalServerError), Body: []byte(f.Effect)}
}

// heard is what a client was told, and when.
type heard struct {
	now   func() time.Duration
	lines []string
}

func (h *heard) note(text string) { h.lines = append(h.lines, h.now().String()+" "+text) }
func (h *heard) Reply(status int, _ http.Header, body []byte) {
	h.note(fmt.Sprint(status, " ", string(body)))
}
func (h *heard) Open(int, http.Header) { h.note("open") }
func (h *heard) Send(chunk []byte)     { h.note(string(chunk)) }
func (h *heard) Close()                { h.note("close") }
func (h *heard) Reset()                { h.note("reset") }

// send submits each request, ten seconds apart.
func (c *counter) send(names ...string) *heard {
	h := &heard{now: c.World.Now}
	for _, name := range names {
		c.Submit(&driver.Request{Method: http.MethodGet, URL: &url.URL{Host: "counter", Path: "/" + name}}, h)
		c.Wait(10 * time.Second)
	}
	return h
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault   scenarios.APIFault
		want    []string
		applied int
	}{
		"another op":    {scenarios.APIFault{Op: "get", Effect: "error"}, []string{"2s 200 1", "12s 200 2", "22s 200 3"}, 3},
		"another group": {scenarios.APIFault{Op: "*", Effect: "error", Group: "b"}, []string{"2s 200 1", "12s 200 2", "22s 200 3"}, 3},
		"skip, count":   {scenarios.APIFault{Op: "a*", Effect: "throttle", Skip: 1, Count: 1}, []string{"2s 200 1", "12s 500 throttle", "22s 200 2"}, 2},
		"status":        {scenarios.APIFault{Op: "add", Effect: "error", Status: 503, Count: 2}, []string{"2s 503 error", "12s 503 error", "22s 200 1"}, 1},
		"lost reply":    {scenarios.APIFault{Op: "add", Effect: "lostReply", Count: 1}, []string{"2s 500 error", "12s 200 2", "22s 200 3"}, 3},
		"delay":         {scenarios.APIFault{Op: "add", Effect: "delay", Delay: 15 * time.Second, Count: 1}, []string{"12s 200 2", "17s 200 1", "22s 200 3"}, 3},
		"hang":          {scenarios.APIFault{Op: "add", Effect: "hang", Count: 1}, []string{"12s 200 1", "22s 200 2"}, 2},
		"hang, for":     {scenarios.APIFault{Op: "add", Effect: "hang", Count: 1, For: 15 * time.Second}, []string{"12s 200 1", "15s reset", "22s 200 2"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			service := newCounter(nil)
			service.Bench.Fail(c.fault)
			require.Equal(t, c.want, service.send("add", "add", "add").lines)
			require.Equal(t, c.applied, service.n)
		})
	}
}

func TestZonalCallsFailWithTheirZone(t *testing.T) {
	for kind, want := range map[world.FaultKind]string{world.ZoneOutage: "2s 503 error", world.ZoneSplit: "1m2s 504 error"} {
		c := newCounter(nil)
		c.World.Begin(&world.Fault{Kind: kind, Zone: "a"})
		h := c.send("add")
		c.Wait(time.Hour)
		require.Equal(t, []string{want}, h.lines)
		require.Zero(t, c.n)
	}
}

func TestTriggersFireAroundTheNthRequest(t *testing.T) {
	c := newCounter(nil)
	var seen []int
	for _, after := range []bool{false, true} {
		c.Gateway.Arm(&gateway.Trigger{Op: "add", After: after, Nth: 2, Fire: func() { seen = append(seen, c.n) }})
	}
	c.send("add", "get", "add", "add")
	require.Equal(t, []int{1, 2}, seen)
}

func TestAKillDropsTheRequestOrItsReply(t *testing.T) {
	for after, applied := range map[bool]int{false: 0, true: 1} {
		c := newCounter(nil)
		c.Gateway.Arm(&gateway.Trigger{Op: "add", After: after, Nth: 1, Fire: func() { c.Gateway.Drop(c.World.Clients[0]) }})
		require.Empty(t, c.send("add").lines)
		require.Equal(t, applied, c.n)
	}
}

func TestStaleReadsShowThePast(t *testing.T) {
	stale := scenarios.StaleReads{Op: "*", Lag: 25 * time.Second}
	c := newCounter(func(sc *scenarios.Scenario) { sc.Timeline = []scenarios.Step{{At: time.Hour, StaleReads: &stale}} })
	var misled []time.Duration
	c.World.Observe(func(change *world.Change) {
		if change.Kind == world.Misled {
			misled = append(misled, change.Fault.Delay)
		}
	})
	watch := c.send("watch")
	c.send("get")
	c.Do(func() { c.Schedule(&scenarios.Step{At: c.Now(), StaleReads: &stale}) })
	require.Equal(
		t,
		[]string{"22s 200 1", "32s 200 0", "42s 200 0", "52s 200 1"},
		c.send("add", "get", "get", "get").lines,
	)
	require.Equal(t, []string{"2s open", "46s 1"}, watch.lines)
	require.Equal(t, 3, c.World.Steps[1].Fired, "one event and two reads were changed")
	require.Equal(t, []time.Duration{stale.Lag, stale.Lag, stale.Lag}, misled)
}

func TestLatencyDependsOnTheSeedAndTheOperationsOwnCount(t *testing.T) {
	lastGet := func(seed int64, names ...string) string {
		lines := newCounter(func(sc *scenarios.Scenario) { sc.Seed, sc.API.Latency = seed, nil }).send(names...).lines
		return lines[len(lines)-1]
	}
	require.Equal(t, lastGet(1, "get", "watch", "get"), lastGet(1, "watch", "get", "get"))
	require.NotEqual(t, lastGet(1, "get"), lastGet(2, "get"))
}

func TestAnUnknownRequestIsNamedAndNeverAnswered(t *testing.T) {
	c := newCounter(nil)
	require.Empty(t, c.send("multiply").lines)
	require.ErrorContains(t, c.Gateway.Err(), "GET //counter/multiply: no such operation")
}
