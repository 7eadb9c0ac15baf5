package prose_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/internal/prose"
)

func TestPlural(t *testing.T) {
	assert.Equal(
		t,
		[]string{"0 pods", "1 pod", "2 pods"},
		[]string{prose.Plural(0, "pod"), prose.Plural(1, "pod"), prose.Plural(2, "pod")},
	)
}

func TestDurationsHaveNoUnitThatIsZero(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 1500 * time.Millisecond: "1.5s", time.Hour: "1h", time.Hour + time.Second: "1h1s", 90 * time.Minute: "1h30m",
		47 * time.Hour: "47h", 48 * time.Hour: "2d", 49*time.Hour + time.Minute: "2d1h1m",
	} {
		assert.Equal(t, want, prose.Duration(d))
	}
	assert.Equal(t, "1m59s", prose.Seconds(119.9))
}

func TestQuoteCutsBetweenCharacters(t *testing.T) {
	assert.Equal(t, `"a\n"`, prose.Quote("a\n"))
	start := strings.Repeat("x", 79)
	assert.Equal(t, `"`+start+`..."`, prose.Quote(start+"é and more"))
}

func TestPrintableSpellsOutWhatCouldDriveATerminal(t *testing.T) {
	for text, want := range map[string]string{
		`café "a" \ 🚀`: `café "a" \ 🚀`, "a\r\nb": `a\r\nb`, "\x1b[2J": `\x1b[2J`, "\u009b": `\u009b`, "\u202eabc": `\u202eabc`, "caf\xe9": "caf\uFFFD",
		"a ##[error]b ##vso[task.complete]": `a ##\[error]b ##vso\[task.complete]`,
	} {
		assert.Equal(t, want, prose.Printable(text))
	}
}

func TestSuggest(t *testing.T) {
	valid := []string{"aws", "bootTime", "gce"}
	for word, want := range map[string]string{
		"bootime": `did you mean "bootTime"?`, "BOOTTIME": `did you mean "bootTime"?`, "asw": `did you mean "aws"?`,
		"azure": "expected one of aws, bootTime, gce",
	} {
		assert.Equal(t, want, prose.Suggest(word, valid), word)
	}
	assert.Equal(t, "there are none", prose.Suggest("a", nil))
	assert.Regexp(
		t,
		`^expected one of (a, ){29}a and 2 more$`,
		prose.Suggest("other", strings.Fields(strings.Repeat("a ", 32))),
	)
}

func TestRelease(t *testing.T) {
	for version, want := range map[string]string{
		"v1.36.1": "1.36.1", "1.30": "1.30", "v1.30.2-gke.1": "1.30.2-gke.1",
		"latest": "", "(devel)": "", "3de8b65": "", "v0.0.0-20260101000000-3de8b65aaaaa": "",
	} {
		assert.Equal(t, want, prose.Release(version), version)
	}
}
