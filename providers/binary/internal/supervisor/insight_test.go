//go:build linux && (amd64 || arm64)

package supervisor_test

import (
	"debug/buildinfo"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/providers/binary/internal/codemap"
	"github.com/simrun/simrun/providers/binary/internal/supervisor"
)

func mapped(t *testing.T, mode string) supervisor.Spec {
	info, err := buildinfo.ReadFile(probe)
	require.NoError(t, err)
	s := spec(mode)
	s.Map, err = codemap.Open(probe, source.Built(info, info.Path))
	require.NoError(t, err)
	return s
}

// probeLine returns the text of a line of the probe's source.
func probeLine(t *testing.T, number int) string {
	text, err := os.ReadFile("testdata/probe/main.go")
	require.NoError(t, err)
	return strings.TrimSpace(strings.Split(string(text), "\n")[number-1])
}

func TestEachRequestKnowsTheLinesThatSentIt(t *testing.T) {
	s := mapped(t, "ask twice")
	s.Callers = true
	e := run(t, s)
	assert.Equal(t, run(t, spec("ask twice")).lines, e.lines, "the stops change nothing")
	require.Len(t, e.senders, 2)
	for i, call := range []string{`first := post(`, `second := post(`} {
		require.NotNil(t, e.senders[i])
		frames := e.senders[i]()
		require.NotEmpty(t, frames)
		assert.Equal(t, "http.(*Transport).roundTrip", frames[0].Function)
		var own []string
		for _, frame := range frames {
			if strings.HasSuffix(frame.File, "probe/main.go") {
				own = append(own, probeLine(t, frame.Line))
			}
		}
		require.Len(t, own, 3)
		assert.Contains(t, own[0], "http.Post(")
		assert.Contains(t, own[1], call)
		assert.Equal(t, "modes[os.Args[1]]()", own[2])
	}
}

func TestTheLinesThatRanAreTallied(t *testing.T) {
	s := mapped(t, "ask twice")
	s.Lines = &source.Tally{}
	assert.Equal(t, run(t, spec("ask twice")).lines, run(t, s).lines, "the stops change nothing")
	var all, reached []string
	for _, function := range s.Map.Code() {
		for _, number := range function.Lines {
			all = append(all, probeLine(t, number))
		}
	}
	for _, index := range s.Lines.Reached {
		reached = append(reached, all[index])
	}
	assert.Contains(t, reached, "body, _ := io.ReadAll(response.Body)")
	assert.Contains(t, all, "return err.Error()")
	assert.NotContains(t, reached, "return err.Error()")
}
