package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/sim"
)

func TestMarkdownNamesNoLocalFolder(t *testing.T) {
	sc := fixture.Corpus(t, "magnum-server-deleted")[0]
	for flags, want := range map[string]string{
		"--strict --binary /home/me/ca":           "--strict --binary ./ca",
		"--binary 'me/my bin/my ca' --goals off":  "--binary './my ca' --goals off",
		"--binary me/ca":                          "--binary ./ca",
		"--image /home/me/ca.tar":                 "--image ./ca.tar",
		"--image registry.example.com/a/ca:v1.36": "--image registry.example.com/a/ca:v1.36",
	} {
		r := sim.Result{Status: sim.Failed, Reproduce: "simrun /home/me/a.yaml --seed 1 " + flags}
		var whole, merged strings.Builder
		require.NoError(t, writeMarkdown(&whole, outcome{result: r, scenario: sc}))
		assert.Contains(t, whole.String(), "\nsimrun scenario.yaml "+want+"\n")
		require.NoError(t, writeMarkdown(&merged, outcome{result: r}))
		assert.Contains(t, merged.String(), "\nsimrun ./a.yaml --seed 1 "+want+"\n")
	}
}
