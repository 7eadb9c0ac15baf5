package scenariofile

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	yamlv4 "go.yaml.in/yaml/v4"
)

var (
	parserPrefix   = regexp.MustCompile(`^yaml: (line \d+: )?`)
	expressionLine = regexp.MustCompile(`\b(always|eventually|finally):`)
	starValue      = regexp.MustCompile(`[:,\[-] *\*`)
)

func (l *loader) syntaxError(file, text string, err error) {
	cause := parserPrefix.ReplaceAllString(err.Error(), "")
	at, opened := locateError(file, text)
	switch {
	case strings.Contains(cause, "max depth"):
		at = opened
		cause = "nested deeper than the limit of 100 levels"
	case strings.Contains(cause, "expected ':'"):
		at = opened
	case strings.Contains(cause, "unexpected end of stream"), strings.Contains(cause, "unexpected document indicator"):
		at = opened
		cause = "this quote is never closed"
	case strings.Contains(cause, "expected ',' or") && opened.line != at.line:
		at, cause = opened, cause+" for the bracket that opens here"
	}
	var line string
	if lines := strings.SplitN(text, "\n", at.line+1); at.line <= len(lines) {
		line = lines[at.line-1]
	}
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
	switch {
	case strings.Contains(indent, "\t") && (strings.Contains(cause, "tab") || strings.Contains(cause, "cannot start")):
		cause = "this line is indented with a tab; YAML needs spaces"
	case strings.HasPrefix(line, "```"):
		cause = "this is a Markdown fence; remove it"
	case strings.Contains(line, "\u00a0"):
		cause = "this line has a no-break space; YAML needs plain ones"
	case strings.Contains(text, ":\u00a0"):
		head, _, _ := strings.Cut(text, ":\u00a0")
		before := strings.Split(head, "\n")
		at.line, at.column = len(before), utf8.RuneCountInString(before[len(before)-1])+1
		cause = "this colon is followed by a no-break space; YAML needs a plain one"
	case expressionLine.MatchString(line):
		cause += "; quote this expression"
	case starValue.MatchString(line) && !strings.Contains(cause, "expected key"):
		cause += "; quote a value that starts with *"
	case strings.HasPrefix(cause, "mapping values are not allowed"):
		cause += `; check the indentation, or quote a value that holds ": "`
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "expected '-'"):
		cause += "; check the indentation"
	}
	l.fail(at, "invalid YAML: %s", cause)
}

// locateError returns where a text stops being YAML, and where the construct around that began.
// Version 3 of the parser decides what is valid, but its errors have no column and often the wrong line.
// Version 4 reports both places, but refuses `[a]# b` and reads `[--a=b:, c]` as holding a mapping.
func locateError(file, text string) (at, opened position) {
	loader, err := yamlv4.NewLoader(strings.NewReader(text))
	for err == nil {
		err = loader.Load(new(yamlv4.Node))
	}
	var stopped yamlv4.LoadError
	if found, ok := errors.AsType[*yamlv4.LoadError](err); ok {
		stopped = *found
	}
	place := func(m yamlv4.Mark) position { return position{file, max(m.Line, 1), max(m.Column, 1)} }
	return place(stopped.Mark), place(cmp.Or(stopped.ContextMark, stopped.Mark))
}
