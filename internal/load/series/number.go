package series

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/prose"
)

var (
	numeric = regexp.MustCompile(`^[+-]?[.,]?\d[\d.,' \x{a0}\x{202f}]*([eE][+-]?\d{1,3})?m?$`)
	// eitherWay is a number whose one mark could set off the thousands or the decimals.
	eitherWay = regexp.MustCompile(`^\+?[1-9]\d{0,2}[.,]\d{3}m?$`)
	// plain is a number once its decimal mark is a point and any other a comma.
	plain = regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d{1,3})?$`)
)

func isNumeric(text string) bool { return numeric.MatchString(text) }

func isGap(text string) bool {
	return slices.Contains([]string{"", "-", "null", "nan", "undefined", "n/a", "#n/a"}, strings.ToLower(text))
}

// decimalMark returns the one that the file's numbers show it to use, or 0 if they do not.
func decimalMark(values []cell, separator rune) byte {
	points := false
	for _, c := range values {
		i := strings.LastIndexAny(c.text, ".,")
		if i < 0 || !isNumeric(c.text) {
			continue
		}
		switch mark := c.text[i]; {
		case eitherWay.MatchString(c.text):
			points = points || mark == '.'
		case strings.IndexByte(c.text, mark) < i:
			// Only the mark of the thousands comes twice.
			return '.' + ',' - mark
		default:
			return mark
		}
	}
	// Where decimals have a comma, a spreadsheet does not put one between fields.
	if points && separator == ',' {
		return '.'
	}
	return 0
}

func (opts Options) readNumber(c cell, mark byte) (float64, *Mistake) {
	if mark == 0 && eitherWay.MatchString(c.text) {
		whole, part, _ := strings.Cut(strings.ReplaceAll(c.text, ",", "."), ".")
		return 0, mistake(c.line, "%s could be %s%s or a little over %[2]s; save the numbers without a thousands separator, "+
			"and with other than three decimals", prose.Quote(c.text), whole, part)
	}
	text, milli := strings.CutSuffix(c.text, "m")
	marks := []string{" ", ",", "\u00a0", ",", "\u202f", ",", "'", ","}
	if mark == ',' {
		marks = append(marks, ",", ".", ".", ",")
	}
	text = strings.NewReplacer(marks...).Replace(text)
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	switch {
	case err == nil && value < 0:
		return 0, mistake(c.line, "%s is negative", prose.Quote(c.text))
	case err != nil || !plain.MatchString(text) || milli && !opts.Cores:
		return 0, mistake(c.line, "%s is not a plain number like the others; export the data without units or formatting",
			prose.Quote(c.text))
	case milli:
		return value / 1000, nil
	}
	return value, nil
}
