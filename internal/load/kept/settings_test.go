package kept

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/scenarios"
)

func TestOnlyValuesThatCannotBeSecretAreShown(t *testing.T) {
	settings := SettingsOf(&scenarios.Scenario{Groups: []scenarios.Group{{Name: "workers"}}, Public: []string{"--mode"}})
	shown := []string{
		"serve", "--dry-run", "--scan-interval=1m30s", "--ratio=.5", "--memory=512Mi", "--cores-total=0:320", "-v", "4",
		"--expander=priority,least-waste", "--group", "workers", "--mode=eager", "--use-token=false", "--empty=",
	}
	assert.Equal(t, shown, settings.Args(shown))
	assert.Equal(
		t,
		[]string{"withheld", "--api-token=withheld", "--pin=withheld", "-p", "withheld", "--id=withheld", "withheld"},
		settings.Args(
			[]string{"s3://a:b@c", "--api-token=abc", "--pin=1234", "-p", "word", "--id=123456789012345678901", "word"},
		),
	)
}

func TestSharingLeavesTheScenarioAsItIs(t *testing.T) {
	build := func() *scenarios.Scenario {
		return &scenarios.Scenario{
			Autoscaler: scenarios.Autoscaler{Args: []string{"--to=abc"}, Env: map[string]string{"PEM": "line-one\nline-two"}},
			Workloads: []scenarios.Workload{
				{Annotations: map[string]string{"a/b": "c", "karpenter.sh/do-not-disrupt": "true"}},
			},
			Objects: []scenarios.Object{
				{Kind: "ConfigMap", Metadata: scenarios.ObjectMeta{Name: "private"}, Data: map[string]string{"k": "v"}},
				{Kind: "ConfigMap", Metadata: scenarios.ObjectMeta{Name: "open"}, Data: map[string]string{"k": "v"}},
			},
			Public: []string{"open"},
		}
	}
	sc := build()
	shared := Share(sc)
	assert.Equal(t, build(), sc)
	assert.Equal(t, []string{"--to", "PEM", "a/b", "private"}, shared.Withheld())
	assert.Equal(t, map[string]string{"karpenter.sh/do-not-disrupt": "true"}, shared.Workloads[0].Annotations)
	assert.Empty(t, shared.Objects[0].Data)
	assert.Equal(t, sc.Objects[1], shared.Objects[1])
	assert.Empty(t, Share(shared.Scenario).Withheld())
	assert.Equal(t, `FLAG: --to="withheld" --to=withheld abcd "withheld" withheld`,
		shared.Scrubber().Replace(`FLAG: --to="abc" --to=abc abcd "line-one\nline-two" line-two`))
}

func TestAProgramAlongsideKeepsItsSecrets(t *testing.T) {
	sc := &scenarios.Scenario{Public: []string{"open.yaml"}, Alongside: []scenarios.Autoscaler{{
		Kind:  scenarios.KindDescheduler,
		Args:  []string{"--policy-config-file=policy.yaml", "--token=SEC_flag"},
		Files: map[string]string{"policy.yaml": "profiles", "open.yaml": "plain", "login": "user:\n  token: \"SEC_file\""},
	}}}
	shared := Share(sc)
	assert.Equal(t, []string{"--policy-config-file=policy.yaml", "--token=" + Withheld}, shared.Alongside[0].Args)
	assert.Equal(
		t,
		map[string]string{"policy.yaml": "profiles", "open.yaml": "plain", "login": Withheld},
		shared.Alongside[0].Files,
	)
	assert.NotContains(t, shared.Scrubber().Replace("read SEC_file and SEC_flag"), "SEC_")
	assert.Contains(t, sc.Alongside[0].Files["login"], "SEC_file", "the run still gets it")
}
