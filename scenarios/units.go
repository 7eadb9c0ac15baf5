package scenarios

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// parseScalar stores text in v, by v's type.
func parseScalar(text string, v reflect.Value, f field) (err error) {
	word := strings.TrimSpace(text)
	zero := false
	switch target := v.Addr().Interface().(type) {
	case *string:
		*target = text
		if len(f.choices) > 0 {
			*target, err = choose(word, f.choices)
		}
	case *bool:
		*target, err = parseBool(word)
	case *int:
		*target, err = parseCount(word)
	case *int64:
		*target, err = parseWhole(word)
	case *float64:
		*target, err = parseNumber(word)
	case *time.Duration:
		*target, err = ParseDuration(word)
	case *MilliCPU:
		*target, err = parseCPU(word)
	case *Bytes:
		*target, err = parseMemory(word)
	case *Fraction:
		*target, err = parseFraction(word)
	case *Skew:
		*target, err = parseSkew(word)
	case *Priority:
		*target, err = parsePriority(word)
	case *Amount:
		*target, err = parseAmount(word)
		zero = target.Value == 0
	default:
		panic("the format has no syntax for " + v.Type().String())
	}
	if err != nil || !f.positive || !zero && !v.IsZero() {
		return err
	}
	if f.key == "for" {
		return errors.New("must be more than zero; leave it out for a fault that never ends")
	}
	return errors.New("must be more than zero")
}

func choose(word string, choices []string) (string, error) {
	for _, choice := range choices {
		if strings.EqualFold(word, choice) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("unknown value %s; %s", quote(word), Suggest(word, choices))
}

func parseBool(word string) (bool, error) {
	switch strings.ToLower(word) {
	case "true", "on", "yes":
		return true, nil
	case "false", "off", "no":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", quote(word))
}

var (
	decimal      = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)$`)
	durationPart = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) *(ns|us|µs|ms|s|m|h|d) *`)
	// The exponent is short because parsing a huge one takes for ever.
	quantity = regexp.MustCompile(`^(\d{1,18}(?:\.\d{0,9})?|\.\d{1,9}) ?([a-zA-Z]{0,3}|[eE]\d{1,2})$`)
)

func parseNumber(word string) (float64, error) {
	number, err := strconv.ParseFloat(word, 64)
	if err != nil || !decimal.MatchString(word) {
		return 0, fmt.Errorf("%s is not a number", quote(word))
	}
	if number < 0 {
		return 0, fmt.Errorf("%s is negative", quote(word))
	}
	return number, nil
}

func parseWhole(word string) (int64, error) {
	if _, err := parseNumber(word); err != nil {
		return 0, err
	}
	whole, fraction, _ := strings.Cut(word, ".")
	if strings.Trim(fraction, "0") != "" || whole == "" {
		return 0, fmt.Errorf("%s is not a whole number", quote(word))
	}
	number, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is too large", quote(word))
	}
	return number, nil
}

func parseCount(word string) (int, error) {
	number, err := parseWhole(word)
	if number > math.MaxInt32 {
		return 0, fmt.Errorf("%s is too large", quote(word))
	}
	return int(number), err
}

func parseSkew(word string) (Skew, error) {
	if on, err := parseBool(word); err == nil && !on {
		return 0, nil
	} else if on || word == "zone" || word == "zones" {
		return 1, nil
	}
	skew, err := parseCount(word)
	if err != nil || skew == 0 {
		return 0, fmt.Errorf("%s is neither true, false nor by how many pods one zone may lead another", quote(word))
	}
	return Skew(skew), nil
}

func parsePriority(word string) (Priority, error) {
	priority, err := strconv.ParseInt(word, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole number of 32 bits; give the value of the priority class", quote(word))
	}
	return Priority(priority), nil
}

func parseAmount(word string) (Amount, error) {
	number, percent := strings.CutSuffix(word, "%")
	value, err := parseCount(strings.TrimSpace(number))
	if err == nil && percent && value > 100 {
		return Amount{}, fmt.Errorf("%s is more than 100%%", quote(word))
	}
	return Amount{Value: value, Percent: percent}, err
}

func parseFraction(word string) (Fraction, error) {
	number, percent := strings.CutSuffix(word, "%")
	number = strings.TrimSpace(number)
	value, err := parseNumber(number)
	if err != nil || value > 100 || !percent && value != 0 {
		return 0, fmt.Errorf("%s is not a percentage from 0%% to 100%%, such as 10%%", quote(word))
	}
	// Dividing by 100 would round a second time.
	value, err = strconv.ParseFloat(number+"e-2", 64)
	return Fraction(value), err
}

// ParseDuration reads a duration as a scenario writes it: 90s, 1h30m, 1h 30m or 2d.
func ParseDuration(word string) (time.Duration, error) {
	// Sums of a few durations must stay far from overflow.
	const longest = 3650 * day
	if word == "0" {
		return 0, nil
	}
	if strings.HasPrefix(word, "-") {
		return 0, fmt.Errorf("%s is negative", quote(word))
	}
	if decimal.MatchString(word) {
		return 0, fmt.Errorf("%s has no unit; add s, m, h or d", quote(word))
	}
	var total time.Duration
	for rest := word; ; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf("%s is not a duration, such as 90s, 1h30m or 2d", quote(word))
		}
		unit, scale := part[2], time.Duration(1)
		if unit == "d" {
			unit, scale = "h", 24
		}
		d, err := time.ParseDuration(part[1] + unit)
		if err != nil || d > (longest-total)/scale {
			return 0, fmt.Errorf("%s is longer than ten years", quote(word))
		}
		total += d * scale
		if rest = rest[len(part[0]):]; rest == "" {
			return total, nil
		}
	}
}

// FormatDuration writes a duration as a scenario would, with no unit that is zero.
func FormatDuration(d time.Duration) string {
	if d <= 0 {
		return d.String()
	}
	text := ""
	for _, unit := range []struct {
		name        string
		size, least time.Duration
	}{{"d", day, 2 * day}, {"h", time.Hour, time.Hour}, {"m", time.Minute, time.Minute}} {
		if d >= unit.least {
			text += strconv.FormatInt(int64(d/unit.size), 10) + unit.name
			d %= unit.size
		}
	}
	if d > 0 {
		text += d.String()
	}
	return text
}

func parseQuantity(word string, most float64) (resource.Quantity, bool) {
	part := quantity.FindStringSubmatch(word)
	if part == nil {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(part[1] + part[2])
	return q, err == nil && q.AsApproximateFloat64() <= most
}

func parseCPU(word string) (MilliCPU, error) {
	q, ok := parseQuantity(word, 100_000)
	if !ok {
		return 0, fmt.Errorf("%s is not an amount of CPU up to 100000 cores, such as 2, 0.5 or 500m", quote(word))
	}
	if resource.NewMilliQuantity(q.MilliValue(), resource.DecimalSI).Cmp(q) != 0 {
		return 0, fmt.Errorf("%s is finer than 1m, a thousandth of a core", quote(word))
	}
	return MilliCPU(q.MilliValue()), nil
}

func parseMemory(word string) (Bytes, error) {
	q, ok := parseQuantity(word, 1<<46)
	if !ok {
		return 0, fmt.Errorf("%s is not an amount of memory up to 64Ti, such as 512Mi, 16Gi or 2G", quote(word))
	}
	if !q.IsZero() && q.Value() < 1<<20 {
		return 0, fmt.Errorf("%s is under 1Mi; a bare number counts bytes, so add Mi or Gi", quote(word))
	}
	return Bytes(q.Value()), nil
}

func formatCPU(cpu MilliCPU) string {
	if cpu%1000 == 0 {
		return strconv.FormatInt(int64(cpu/1000), 10)
	}
	return fmt.Sprintf("%dm", int64(cpu))
}

func formatMemory(memory Bytes) string {
	if memory%(1<<20) == 0 {
		return resource.NewQuantity(int64(memory), resource.BinarySI).String()
	}
	return resource.NewQuantity(int64(memory), resource.DecimalSI).String()
}

func formatAmount(a Amount) string {
	if a.Percent {
		return strconv.Itoa(a.Value) + "%"
	}
	return strconv.Itoa(a.Value)
}

// formatFraction moves the decimal point in the text, since 0.07 * 100 is not 7.
func formatFraction(f Fraction) string {
	whole, decimals, _ := strings.Cut(strconv.FormatFloat(float64(f), 'f', -1, 64), ".")
	decimals += "00"
	text := strings.TrimLeft(whole+decimals[:2], "0") + "." + strings.TrimRight(decimals[2:], "0")
	if text[0] == '.' {
		text = "0" + text
	}
	return strings.TrimSuffix(text, ".") + "%"
}
