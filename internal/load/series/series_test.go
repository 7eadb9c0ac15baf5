package series

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/text/encoding/unicode"

	"github.com/simrun/simrun/scenarios"
)

func read(text, column string) (scenarios.Series, *Mistake) {
	return Read([]byte(text), Options{Column: column, Cores: true, Duration: time.ParseDuration})
}

func TestEveryWayToSaveASeriesReadsTheSame(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String("Time\tcpu\r\n23:55\t2.5\r\n00:05\t1200\r\n")
	for name, text := range map[string]string{
		"Grafana":            "\"Time\",\"sum(rate(x{a=\"\"b\"\"}))\"\n2026-03-02 08:00:00,2.5\n2026-03-02 08:10:00,1200",
		"Grafana, for Excel": "\ufeffsep=;\r\nTime;cpu\r\n2026-03-02 08:00:00;2.5\r\n2026-03-02 08:10:00;1200\r\n",
		"Grafana, raw":       "Time,cpu\n1772438400000,2.5\n1772438700000,null\n1772439000000,1200\n",
		"Prometheus":         "__name__,timestamp,value\nup,1772438400.123,2.5\nup,1772439000.123,1.2e3\n",
		"newest first":       "2026-03-02T09:10:00+01:00,1200\n2026-03-02T08:00:00Z,2500m\n",
		"German":             "Zeit;Last\n02.03.2026 08:00;2,5\n02.03.2026 08:10;1.200\n;\n",
		"French":             "Date;Heure;Charge\n13/03/2026;08:00;2,5\n13/03/2026;08:10;1\u202f200\n",
		"American":           "When,CPU,\n3/2/26 8:00 AM,2.5,\n3/2/26 8:10 AM,\"1,200\",\n",
		"a month's end":      "1/31/2026 23:55,2.5\n2/1/2026 0:05,1200\n",
		"titled":             "Load,\nTime,CPU\n,cores\n2 Mar 2026 08:00,2.5\n\"Mar 2, 2026, 8:10 AM\",1200\n",
		"Unicode text":       wide,
		"typed":              "# the morning peak\n\n 5m , 2.5 \r 15m , 1200 \r",
	} {
		series, mistake := read(text, "")
		assert.Nil(t, mistake, name)
		assert.Equal(t, scenarios.Series{{Value: 2.5}, {At: 10 * time.Minute, Value: 1200}}, series, name)
	}
	series, _ := read("Time,web,API\n08:00,1,2\n", "api")
	assert.Equal(t, scenarios.Series{{Value: 2}}, series)
}

func TestAMistakeOrADoubtIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"03/04/2026,1\n04/04/2026,2\n":     `line 2: "04/04/2026" could have its day or its month first`,
		"t;v\n08:00;1,200\n08:10;900\n":    `line 2: "1,200" could be 1200 or a little over 1`,
		"t,v\n08:00,1,5\n":                 "line 2: this row has more fields than the header",
		"t,v\n08:00,1\n08:10,1.2 K\n":      `line 3: "1.2 K" is not a plain number`,
		"t;v\n08:00;1,5\n08:10;2.5\n":      `line 3: "2.5" is not a plain number`,
		"t,v\n08:00,-1\n":                  `line 2: "-1" is negative`,
		"t,v\n0m,1\n08:00,2\n":             `line 3: the time "08:00" is not written like those before it`,
		"t,v\n46083.33,1\n":                `line 2: "46083.33" is not a time`,
		"t,v\n1.77E+12,1\n":                `line 2: "1.77E+12" is not a time`,
		"Time,web,api\n08:00,1,2\n":        "line 1: there are several series (web, api)",
		"2026-03-02,1\n2026-03-02,2\n":     "line 2: an earlier row has this time and another value",
		"Time,v\n":                         "there is no row",
		"Time,v\n08:00,null\n08:10,NaN\n":  "no row has a value",
		"PK\x03\x04\x00\x00 a spreadsheet": "this is not text",
	} {
		if _, mistake := read(text, ""); assert.NotNil(t, mistake, text) {
			assert.Contains(t, mistake.Error(), want)
		}
	}
}
