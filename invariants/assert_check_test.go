package invariants

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

func TestMistakesInAssertionsAreFoundAtLoad(t *testing.T) {
	for source, want := range map[string]string{
		"groups.my-pool.ready > 0":       `write groups["my-pool"]`,
		`groups["my-poll"].ready > 0`:    `did you mean "my-pool"?`,
		`groups["my-pool"].redy > 0`:     `did you mean "ready"?`,
		`group["my-pool"].ready > 0`:     `did you mean "groups"?`,
		"workloads.web.pending == 0":     `workloads has no "web"`,
		`nodes["my-poll-1"].exists`:      `did you mean "my-pool"?`,
		`nodes["first"].exists`:          "write GROUP-N",
		`calls["aws.SetDesired"] == 0`:   "no operation on this cloud matches",
		`groups["my-pool"].ready`:        "must be true or false",
		`groups["my-pool"].oldest < 600`: `duration("10m")`,
		`groups["my-pool"].ready = 3`:    "compare with ==",
		"evictions\u00a0== 0":            "no-break space",
	} {
		sc := &scenarios.Scenario{
			Groups: []scenarios.Group{{Name: "my-pool"}},
			Assert: []scenarios.Assertion{{Finally: source}},
		}
		problems := checkAssertions(sc, []catalog.Op{{Name: "aws.SetDesiredCapacity"}})
		require.Len(t, problems, 1, source)
		require.Equal(t, "assert[0].finally", problems[0].Path)
		require.Contains(t, problems[0].Message, want)
	}
}
