package reports

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/sim"
)

// side has one passed run of the scenario s for each figure, from seed 1.
func side(nodeHours ...float64) Side {
	s := Side{Name: "dir"}
	for i, hours := range nodeHours {
		s.Runs = append(
			s.Runs,
			sim.Result{Name: "s", Seed: int64(i + 1), Status: sim.Passed, Figures: &sim.Figures{NodeHours: hours}},
		)
	}
	return s
}

func violating(s Side, seeds ...int) Side {
	for _, seed := range seeds {
		s.Runs[seed-1].Status, s.Runs[seed-1].Violations = sim.Failed, []sim.Violation{
			{Invariant: "no-leak", Message: "a leak"},
		}
	}
	return s
}

func compared(t *testing.T, before, after Side) *Comparison {
	c, err := Compare(before, after)
	require.NoError(t, err)
	return c
}

func TestOnlyRangesThatAreApartAreADifference(t *testing.T) {
	for want, sides := range map[string][2]Side{
		same:      {side(1, 2), side(1, 2)},
		undecided: {side(1, 2, 3, 4), side(11, 12, 13, 14)},
		noise:     {side(1, 2, 3, 4, 5), side(5, 6, 7, 8, 9)},
		higher:    {side(1, 2, 3, 4, 5), side(6, 6, 7, 8, 9)},
		lower:     {side(6, 6, 7, 8, 9), side(1, 2, 3, 4, 5)},
	} {
		assert.Equal(t, want, compared(t, sides[0], sides[1]).Scenarios[0].Figures[0].Change)
	}
}

func TestAViolationIsNewIfMoreSeedsHaveIt(t *testing.T) {
	for name, c := range map[string]struct {
		before, after     []int
		verdicts, newOnes int
	}{
		"new": {nil, []int{2}, 1, 1}, "more often": {[]int{1}, []int{1, 3}, 1, 1},
		"moved": {[]int{1}, []int{2}, 2, 0}, "mended": {[]int{1, 2}, nil, 1, 0}, "as before": {[]int{1}, []int{1}, 0, 0},
	} {
		s := compared(t, violating(side(1, 1, 1), c.before...), violating(side(1, 1, 1), c.after...)).Scenarios[0]
		assert.Len(t, s.Verdicts, c.verdicts, name)
		assert.Len(t, s.NewViolations, c.newOnes, name)
	}
}

func TestRunsWithoutAVerdictOrAPartnerAreNotCompared(t *testing.T) {
	after := side(1, 100, 100, 100)
	after.Runs[1].Status, after.Runs[2].Status = sim.Error, sim.Skipped
	c := compared(t, side(1, 1, 1), after)
	assert.Equal(t, Totals{Errors: 1, NowSkipped: 1}, c.Totals())
	assert.Equal(t, Totals{Errors: 1}, compared(t, after, side(1, 1, 1)).Totals())
	assert.Equal(t, 1, c.Scenarios[0].Seeds)
	assert.Equal(t, same, c.Scenarios[0].Figures[0].Change)
	assert.Equal(t, []string{"s: 1 seed only in dir"}, c.Unmatched)

	after.Runs[0].Status = sim.Skipped
	_, err := Compare(side(1), after)
	assert.ErrorContains(t, err, "nothing to compare")
}

func TestScenariosOfOneNameAreToldApartByFile(t *testing.T) {
	both := side(1, 2)
	both.Runs[1].Seed, both.Runs[1].File = 1, "b.yaml"
	both.Runs[0].File = "a.yaml"
	assert.Len(t, compared(t, both, both).Scenarios, 2)
}

func TestAUsersWordsStayText(t *testing.T) {
	before, after := side(1), violating(side(2), 1)
	after.Runs[0].Name = "<img>|[x](y)\n::error::\x1b"
	after.Runs[0].Reproduce = "simrun '```\n<b>'"
	c := compared(t, before, after)
	var text, markdown strings.Builder
	require.NoError(t, c.Text(&text))
	require.NoError(t, c.Markdown(&markdown))
	assert.Contains(t, text.String(), `<img>|[x](y)\n::error::\x1b violates no-leak on 1 of 1 seed`)
	assert.Contains(t, markdown.String(), `\<img\>\|\[x\](y)\\n\:\:error`)
	assert.Contains(t, markdown.String(), "\n\n    simrun '```\\n<b>'\n\n")
	assert.Contains(t, markdown.String(), "| node-hours | 1 | 2 | +100.0% |")
}
