package drawing

import "slices"

// mostPoints bounds a curve and a row of marks, however long the run.
const mostPoints = 2000

// curve is a count over time, as pairs of a time and the value from then on.
type curve [][2]float64

func (c *curve) set(at float64, count int) {
	points := *c
	if n := len(points); n > 0 && points[n-1][0] == at {
		points = points[:n-1]
	}
	if n := len(points); n == 0 || points[n-1][1] != float64(count) {
		points = append(points, [2]float64{at, float64(count)})
	}
	*c = points
	if len(points) > mostPoints {
		c.thin()
	}
}

// thin keeps the lowest, the highest and the last point of each slice of time, so no peak is lost.
func (c *curve) thin() {
	points := *c
	grain := points[len(points)-1][0] / (mostPoints / 6)
	kept := curve{points[0]}
	for rest := points[1:]; len(rest) > 0; {
		n, low, high := 0, 0, 0
		for ; n < len(rest) && rest[n][0] <= rest[0][0]+grain; n++ {
			if rest[n][1] < rest[low][1] {
				low = n
			} else if rest[n][1] > rest[high][1] {
				high = n
			}
		}
		for _, i := range slices.Compact([]int{min(low, high), max(low, high), n - 1}) {
			kept = append(kept, rest[i])
		}
		rest = rest[n:]
	}
	*c = kept
}

// marks are moments, of which those within grain of the one before are left out.
type marks struct {
	times []float64
	grain float64
}

func (m *marks) add(at float64) {
	if n := len(m.times); n > 0 && at-m.times[n-1] <= m.grain {
		return
	}
	m.times = append(m.times, at)
	if len(m.times) > mostPoints {
		all := m.times
		m.times, m.grain = nil, at/(mostPoints/2)
		for _, earlier := range all {
			m.add(earlier)
		}
	}
}
