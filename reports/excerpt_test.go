package reports

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/sim"
)

func TestAnExcerptKeepsAnOldErrorOfOneAmongSeveralPrograms(t *testing.T) {
	var x LogExcerpts
	log := func(line string) { x.Add(sim.Event{Kind: sim.EventLog, Program: "server", Text: "server: " + line}) }
	log("E0101 00:00:01.000000 7 list.go:9] cannot list")
	for n := range 30 {
		log("I0101 00:00:02.000000 7 loop.go:3] chatter " + strings.Repeat("x", n))
	}
	x.Add(sim.Event{Kind: sim.EventViolation, Text: "converges: too late"})
	assert.Contains(t, x.before["converges"], "server: list.go:9] cannot list")
}
