package wellknown

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAStartIsReadAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "Mon 2000-01-03 00:00:00",
		"Wednesday 10:00":           "Wed 2000-01-05 10:00:00",
		"sun, 9:30 pm UTC":          "Sun 2000-01-09 21:30:00",
		"Friday":                    "Fri 2000-01-07 00:00:00",
		"08:15":                     "Mon 2000-01-03 08:15:00",
		"2026-03-04":                "Wed 2026-03-04 00:00:00",
		"2026-03-04 10:00":          "Wed 2026-03-04 10:00:00",
		"2026-03-04T10:00:00Z":      "Wed 2026-03-04 10:00:00",
		"2026-03-04T00:30:00+01:00": "Tue 2026-03-03 23:30:00",
	} {
		start, err := ParseStart(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, start.Format("Mon "+time.DateTime), text)
	}
	for _, text := range []string{"Wednesday 25:00", "tomorrow", "03/04/2026", "1999-12-31", "2300-01-01", "Mon Tue"} {
		_, err := ParseStart(text)
		assert.ErrorContains(t, err, text)
	}
}
