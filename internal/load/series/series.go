// Package series reads times and values from a CSV file, as a dashboard or a spreadsheet saves it.
package series

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// Mistake is what is wrong at one line of the file.
type Mistake struct {
	Line    int
	Message string
}

func (m *Mistake) Error() string { return fmt.Sprintf("line %d: %s", m.Line, m.Message) }

func mistake(line int, format string, args ...any) *Mistake {
	return &Mistake{line, fmt.Sprintf(format, args...)}
}

// Options say what to read.
type Options struct {
	// Column names that of the values. It may be empty if the file has only one.
	Column string
	// Cores is set if a value may be in thousandths, as in 500m.
	Cores bool
	// Duration reads a time that is written as one, such as 10m.
	Duration func(string) (time.Duration, error)
}

// cell is a field and its line.
type cell struct {
	text string
	line int
}

type row []cell

func (r row) at(column int) cell {
	if column < len(r) {
		return r[column]
	}
	return cell{line: r[0].line}
}

// Read returns the file's points in order of time, with the first at 0. A row without a value is a gap, in which
// the value before it holds.
func Read(data []byte, opts Options) (scenarios.Series, *Mistake) {
	rows, separator, problem := split(data)
	if problem != nil {
		return nil, problem
	}
	var header row
	isData := func(c cell) bool { return opts.isTime(c.text) || isNumeric(c.text) }
	// A title may stand above the header, and units below it.
	for ; len(rows) > 0 && !slices.ContainsFunc(rows[0], isData); rows = rows[1:] {
		if r := rows[0]; len(r) > 1 && slices.ContainsFunc(r[1:], filled) && (header == nil || filled(r[0])) {
			header = r
		}
	}
	if len(rows) == 0 {
		return nil, mistake(1, "there is no row with a time and a value")
	}
	timeColumns, problem := opts.timeColumns(header, rows[0])
	if problem != nil {
		return nil, problem
	}
	valueColumn, problem := opts.valueColumn(header, rows, timeColumns)
	if problem != nil {
		return nil, problem
	}
	var times, values []cell
	for _, r := range rows {
		if len(r) > len(header) && header != nil && slices.ContainsFunc(r[len(header):], filled) {
			return nil, mistake(r[0].line, "this row has more fields than the header; quote a number that has a comma")
		}
		when := r.at(timeColumns[0])
		if len(timeColumns) > 1 {
			when.text += " " + r.at(timeColumns[1]).text
		}
		times, values = append(times, when), append(values, r.at(valueColumn))
	}
	offsets, problem := opts.readTimes(times)
	if problem != nil {
		return nil, problem
	}
	return opts.points(offsets, values, separator)
}

func filled(c cell) bool { return c.text != "" }

func (opts Options) points(offsets []time.Duration, values []cell, separator rune) (scenarios.Series, *Mistake) {
	var series scenarios.Series
	mark, first, seen := decimalMark(values, separator), slices.Min(offsets), map[time.Duration]float64{}
	for i, c := range values {
		if isGap(c.text) {
			continue
		}
		value, problem := opts.readNumber(c, mark)
		if problem != nil {
			return nil, problem
		}
		if earlier, again := seen[offsets[i]]; again && earlier != value {
			return nil, mistake(c.line, "an earlier row has this time and another value; export one series, in UTC")
		} else if !again {
			seen[offsets[i]], series = value, append(series, scenarios.Point{At: offsets[i] - first, Value: value})
		}
	}
	if len(series) == 0 {
		return nil, mistake(values[0].line, "no row has a value")
	}
	slices.SortFunc(series, func(a, b scenarios.Point) int { return cmp.Compare(a.At, b.At) })
	return series, nil
}

// split returns the rows that are not empty or comments.
func split(data []byte) (rows []row, separator rune, problem *Mistake) {
	// The decoder replaces what it cannot read, and does not fail.
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, 0, mistake(1, "this is not text; save it as CSV")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "").Replace(string(data))
	separator = guessSeparator(text)
	// Excel takes such a line as a hint, and Grafana writes it for Excel.
	if hint, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(strings.Trim(hint, `"`), "sep=") {
		text = "\n" + rest
		separator = guessSeparator(text)
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.Comment, reader.FieldsPerRecord = separator, '#', -1
	reader.TrimLeadingSpace, reader.LazyQuotes = separator != '\t', true
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, separator, nil
		} else if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, 0, mistake(broken.Line, "%v", broken.Err)
		}
		line, _ := reader.FieldPos(0)
		r := make(row, len(fields))
		for i, field := range fields {
			r[i] = cell{strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(field), `"`)), line}
		}
		if slices.ContainsFunc(r, filled) {
			rows = append(rows, r)
		}
	}
}

// guessSeparator goes by the last row, since a header may have any of them in a name.
func guessSeparator(text string) rune {
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		unquoted := ""
		for i, part := range strings.Split(strings.TrimSpace(line), `"`) {
			if i%2 == 0 {
				unquoted += part
			}
		}
		for _, separator := range "\t;," {
			if strings.ContainsRune(unquoted, separator) && !strings.HasPrefix(line, "#") {
				return separator
			}
		}
	}
	return ','
}

// timeColumns returns that of the times, or those of the dates and of the times of day.
func (opts Options) timeColumns(header, first row) ([]int, *Mistake) {
	column := slices.IndexFunc(header, func(c cell) bool {
		return slices.Contains([]string{"time", "timestamp", "date", "datetime", "ts"}, strings.ToLower(c.text))
	})
	if column < 0 {
		column = max(slices.IndexFunc(first, func(c cell) bool { return opts.isTime(c.text) }), 0)
	}
	if len(first) < 2 {
		return nil, mistake(first[0].line, "a row needs a time and a value, with a comma, a semicolon or a tab between")
	}
	if date := first.at(column).text; !strings.Contains(date, ":") && isTimeOfDay(first.at(column+1).text) {
		return []int{column, column + 1}, nil
	}
	return []int{column}, nil
}

func (opts Options) valueColumn(header row, rows []row, times []int) (int, *Mistake) {
	var columns []int
	var names []string
	width := max(len(header), len(rows[0]))
	if header != nil {
		width = len(header)
	}
	for i := range width {
		numeric := slices.ContainsFunc(rows, func(r row) bool { return isNumeric(r.at(i).text) })
		if !slices.Contains(times, i) && (numeric || width == len(times)+1) {
			columns = append(columns, i)
			if header != nil {
				names = append(names, header[i].text)
			}
		}
	}
	line := rows[0][0].line
	if header != nil {
		line = header[0].line
	}
	switch i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, opts.Column) }); {
	case opts.Column != "" && i >= 0:
		return columns[i], nil
	case len(columns) == 0:
		return 0, mistake(line, "no column beside the times has numbers")
	case header == nil && (len(columns) > 1 || opts.Column != ""):
		return 0, mistake(line, "the columns have no names; add a header and say which is meant, as in column: NAME")
	case opts.Column != "":
		return 0, mistake(line, "there is no column %s; %s", prose.Quote(opts.Column), prose.Suggest(opts.Column, names))
	case len(columns) > 1:
		return 0, mistake(line, "there are several series (%s); pick one, as in column: %s",
			strings.Join(names, ", "), prose.Quote(names[0]))
	}
	return columns[0], nil
}
