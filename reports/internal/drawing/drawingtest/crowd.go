// Package drawingtest makes up a large trace, for the tests of what draws one.
package drawingtest

import (
	"fmt"

	"github.com/simrun/simrun/sim"
)

// Crowd traces a run in which each of so many servers is launched, drained and deleted, with much chatter.
func Crowd(servers int, trace func(sim.Event)) sim.Result {
	at := 0.0
	add := func(e sim.Event) {
		e.AtSeconds, at = at, at+0.05
		trace(e)
	}
	add(sim.Event{Kind: sim.EventChange, Group: "g", Size: &sim.Size{}})
	for _, phase := range []string{"booting", "ready", "marked", "deleting", "gone"} {
		for i := range servers {
			name := fmt.Sprint("g-", i)
			add(sim.Event{Kind: sim.EventWrite, Text: "kube.nodes.update " + name + " -> 200"})
			add(
				sim.Event{
					Kind:   sim.EventChange,
					Group:  "g",
					Server: name,
					Phase:  phase,
					Text:   name + " is " + phase,
					Size:   &sim.Size{Target: servers, Ready: i},
				},
			)
			add(sim.Event{Kind: sim.EventLog, Text: "looking at " + name})
			for pod := range 6 {
				add(sim.Event{Kind: sim.EventPod, Pending: pod})
				add(sim.Event{Kind: sim.EventRead, Text: "kube.pods.get -> 200"})
			}
		}
	}
	return sim.Result{Name: "crowd", Status: sim.Failed, VirtualSeconds: at}
}
