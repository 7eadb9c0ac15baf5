package scenariofile

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/simrun/simrun/internal/load/series"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// series reads a mapping from times to values, the path of a CSV file, or a block of text that is one.
func (l *loader) series(n *node, key string) (points scenarios.Series) {
	switch n.kind {
	case scalar:
		return l.csv(n, key)
	case list:
		l.reject(n, "%s takes the path of a CSV file, or times and values such as {0m: 2, 10m: 8}", key)
		return nil
	}
	for _, e := range n.entries {
		var point scenarios.Point
		var err error
		point.At, err = ParseDuration(strings.TrimSpace(e.key))
		if err != nil {
			l.fail(e.at, "%s: %v", key, err)
		}
		if key == "cpu" && strings.HasSuffix(e.value.text, "m") {
			var cpu scenarios.MilliCPU
			l.decode(e.value, reflect.ValueOf(&cpu).Elem(), field{key: key})
			point.Value = float64(cpu) / 1000
		} else {
			l.decode(e.value, reflect.ValueOf(&point.Value).Elem(), field{key: key})
		}
		points = append(points, point)
	}
	slices.SortStableFunc(points, func(a, b scenarios.Point) int { return cmp.Compare(a.At, b.At) })
	for i := 1; i < len(points); i++ {
		if points[i].At == points[i-1].At {
			l.reject(n, "%s has two values for %s", key, prose.Duration(points[i].At))
		}
	}
	if len(points) == 0 {
		l.reject(n, "%s must not be empty", key)
	}
	return points
}

func (l *loader) csv(n *node, key string) scenarios.Series {
	data, at := []byte(n.text), n.position
	if !strings.Contains(n.text, "\n") {
		var err error
		at = position{includedPath(n), 0, 1}
		data, err = readRegularFile(at.file)
		switch {
		case decimal.MatchString(n.text):
			l.reject(n, "%s takes a series; for one value, use scaleWorkload or load", key)
			return nil
		case err != nil:
			l.reject(n, "%s: %v", key, err)
			return nil
		case len(data) > MaxFileSize:
			l.reject(n, "%s: %s is over the limit of %d MiB; export it with a longer step", key, at.file, MaxFileSize>>20)
			return nil
		}
	}
	points, mistake := series.Read(data, series.Options{Column: l.column, Cores: key == "cpu", Duration: ParseDuration})
	if mistake != nil {
		at.line += mistake.Line
		l.fail(at, "%s", mistake.Message)
		n.rejected = true
	}
	// A dashboard repeats a value for as long as it holds.
	points = slices.CompactFunc(points, func(a, b scenarios.Point) bool { return a.Value == b.Value })
	if len(points) > maxSteps {
		l.reject(n, "%s has %d points, over the limit of %d; export it with a longer step", key, len(points), maxSteps)
	}
	return points
}

func encodeSeries(points scenarios.Series) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, p := range points {
		n.Content = append(n.Content, encode(reflect.ValueOf(p.At)), encode(reflect.ValueOf(p.Value)))
	}
	return n
}
