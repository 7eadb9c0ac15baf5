package scenariofile

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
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
	case *scenarios.MilliCPU:
		*target, err = parseCPU(word)
	case *scenarios.Bytes:
		*target, err = parseMemory(word)
	case *scenarios.Fraction:
		*target, err = parseFraction(word)
	case *scenarios.Skew:
		*target, err = parseSkew(word)
	case *scenarios.Priority:
		*target, err = parsePriority(word)
	case *scenarios.Amount:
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
	return "", fmt.Errorf("unknown value %s; %s", prose.Quote(word), prose.Suggest(word, choices))
}

func parseBool(word string) (bool, error) {
	switch strings.ToLower(word) {
	case "true", "on", "yes":
		return true, nil
	case "false", "off", "no":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", prose.Quote(word))
}

var (
	decimal      = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
	durationPart = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) *(ns|us|µs|ms|s|m|h|d) *`)
	// The exponent is short because parsing a huge one takes for ever.
	quantity = regexp.MustCompile(`^(\d{1,18}(?:\.\d{0,9})?|\.\d{1,9}) ?([a-zA-Z]{0,3}|[eE][+-]?\d{1,2})$`)
)

func parseNumber(word string) (float64, error) {
	number, err := strconv.ParseFloat(word, 64)
	if err != nil || !decimal.MatchString(word) {
		return 0, fmt.Errorf("%s is not a number", prose.Quote(word))
	}
	if number < 0 {
		return 0, fmt.Errorf("%s is negative", prose.Quote(word))
	}
	return number, nil
}

func parseWhole(word string) (int64, error) {
	if _, err := parseNumber(word); err != nil {
		return 0, err
	}
	// A float would round a large seed.
	number, _ := new(big.Rat).SetString(word)
	switch {
	case number == nil || !number.IsInt():
		return 0, fmt.Errorf("%s is not a whole number", prose.Quote(word))
	case !number.Num().IsInt64():
		return 0, fmt.Errorf("%s is too large", prose.Quote(word))
	}
	return number.Num().Int64(), nil
}

func parseCount(word string) (int, error) {
	number, err := parseWhole(word)
	if number > math.MaxInt32 {
		return 0, fmt.Errorf("%s is too large", prose.Quote(word))
	}
	return int(number), err
}

func parseSkew(word string) (scenarios.Skew, error) {
	if on, err := parseBool(word); err == nil && !on {
		return 0, nil
	} else if on || word == "zone" || word == "zones" {
		return 1, nil
	}
	skew, err := parseCount(word)
	if err != nil || skew == 0 {
		return 0, fmt.Errorf("%s is neither true, false nor by how many pods one zone may lead another", prose.Quote(word))
	}
	return scenarios.Skew(skew), nil
}

func parsePriority(word string) (scenarios.Priority, error) {
	priority, err := strconv.ParseInt(word, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole number of 32 bits; give the value of the priority class", prose.Quote(word))
	}
	return scenarios.Priority(priority), nil
}

func parseAmount(word string) (scenarios.Amount, error) {
	number, percent := strings.CutSuffix(word, "%")
	value, err := parseCount(strings.TrimSpace(number))
	if err == nil && percent && value > 100 {
		return scenarios.Amount{}, fmt.Errorf("%s is more than 100%%", prose.Quote(word))
	}
	return scenarios.Amount{Value: value, Percent: percent}, err
}

func parseFraction(word string) (scenarios.Fraction, error) {
	number, percent := strings.CutSuffix(word, "%")
	number = strings.TrimSpace(number)
	value, err := parseNumber(number)
	// Dividing a float by 100 would round a second time.
	exact, ok := new(big.Rat).SetString(number)
	if err != nil || !ok || value > 100 || !percent && value != 0 {
		return 0, fmt.Errorf("%s is not a percentage from 0%% to 100%%, such as 10%%", prose.Quote(word))
	}
	value, _ = exact.Quo(exact, big.NewRat(100, 1)).Float64()
	return scenarios.Fraction(value), nil
}

// ParseDuration reads a duration as a scenario writes it: 90s, 1h30m, 1h 30m or 2d.
func ParseDuration(word string) (time.Duration, error) {
	// Sums of a few durations must stay far from overflow.
	const longest = 3650 * day
	if word == "0" {
		return 0, nil
	}
	if strings.HasPrefix(word, "-") {
		return 0, fmt.Errorf("%s is negative", prose.Quote(word))
	}
	if decimal.MatchString(word) {
		return 0, fmt.Errorf("%s has no unit; add s, m, h or d", prose.Quote(word))
	}
	var total time.Duration
	for rest := word; ; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf("%s is not a duration, such as 90s, 1h30m or 2d", prose.Quote(word))
		}
		unit, scale := part[2], time.Duration(1)
		if unit == "d" {
			unit, scale = "h", 24
		}
		d, err := time.ParseDuration(part[1] + unit)
		if err != nil || d > (longest-total)/scale {
			return 0, fmt.Errorf("%s is longer than ten years", prose.Quote(word))
		}
		total += d * scale
		rest = rest[len(part[0]):]
		if rest == "" {
			return total, nil
		}
	}
}

func parseQuantity(word string, most float64) (resource.Quantity, bool) {
	part := quantity.FindStringSubmatch(word)
	if part == nil {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(part[1] + part[2])
	return q, err == nil && q.AsApproximateFloat64() <= most
}

func parseCPU(word string) (scenarios.MilliCPU, error) {
	q, ok := parseQuantity(word, 100_000)
	if !ok {
		return 0, fmt.Errorf("%s is not an amount of CPU up to 100000 cores, such as 2, 0.5 or 500m", prose.Quote(word))
	}
	if resource.NewMilliQuantity(q.MilliValue(), resource.DecimalSI).Cmp(q) != 0 {
		return 0, fmt.Errorf("%s is finer than 1m, a thousandth of a core", prose.Quote(word))
	}
	return scenarios.MilliCPU(q.MilliValue()), nil
}

func parseMemory(word string) (scenarios.Bytes, error) {
	q, ok := parseQuantity(word, 1<<46)
	if !ok {
		return 0, fmt.Errorf("%s is not an amount of memory up to 64Ti, such as 512Mi, 16Gi or 2G", prose.Quote(word))
	}
	if !q.IsZero() && q.Value() < 1<<20 {
		return 0, fmt.Errorf("%s is under 1Mi; a bare number counts bytes, so add Mi or Gi", prose.Quote(word))
	}
	return scenarios.Bytes(q.Value()), nil
}

func formatCPU(cpu scenarios.MilliCPU) string {
	if cpu%1000 == 0 {
		return strconv.FormatInt(int64(cpu/1000), 10)
	}
	return fmt.Sprintf("%dm", int64(cpu))
}

func formatMemory(memory scenarios.Bytes) string {
	if memory%(1<<20) == 0 {
		return resource.NewQuantity(int64(memory), resource.BinarySI).String()
	}
	return resource.NewQuantity(int64(memory), resource.DecimalSI).String()
}

func formatAmount(a scenarios.Amount) string {
	if a.Percent {
		return strconv.Itoa(a.Value) + "%"
	}
	return strconv.Itoa(a.Value)
}

// formatFraction moves the decimal point in the text, since 0.07 * 100 is not 7.
func formatFraction(f scenarios.Fraction) string {
	whole, decimals, _ := strings.Cut(strconv.FormatFloat(float64(f), 'f', -1, 64), ".")
	decimals += "00"
	text := strings.TrimLeft(whole+decimals[:2], "0") + "." + strings.TrimRight(decimals[2:], "0")
	if text[0] == '.' {
		text = "0" + text
	}
	return strings.TrimSuffix(text, ".") + "%"
}
