package scenariofile

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// parse returns the file's documents, less the empty ones, up to its first syntax error.
func (l *loader) parse(file string, data []byte) []*node {
	start := position{file, 1, 1}
	if len(data) > MaxFileSize {
		l.fail(start, "the file is larger than the limit of 4 MiB")
		return nil
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		l.fail(start, "the file is not text: %v", err)
		return nil
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if json.Valid(data) {
		text = jsonEscape.ReplaceAllStringFunc(text, unescapeForYAML)
	}
	bangs, ok := l.scan(file, text)
	if !ok {
		return nil
	}
	if countValues(text, maxValues) > maxValues {
		l.fail(start, "the file has more keys and values than the limit of %d; split it, or use repeat for steps that recur", maxValues)
		return nil
	}

	b := &builder{loader: l, file: file, bangs: bangs, anchored: map[*yaml.Node]*node{}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []*node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents
		} else if err != nil {
			l.syntaxError(file, text, decoder, err)
			return documents
		}
		before := l.failures
		root := b.build(document.Content[0], 1)
		if b.overLimit {
			return nil
		}
		root.flawed = l.failures > before
		if root.kind != null {
			documents = append(documents, root)
		}
	}
}

var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\u....|\\.`)

// unescapeForYAML spells out the two escapes of JSON that the parser lacks: \/ and surrogate pairs.
func unescapeForYAML(escape string) string {
	var text string
	if escape != `\/` && len(escape) != len(`\ud83d\ude00`) || json.Unmarshal([]byte(`"`+escape+`"`), &text) != nil {
		return escape
	}
	return text
}

// spot is a line and a column, in one number that sorts in file order.
type spot int64

func spotAt(line, column int) spot { return spot(line)<<32 | spot(column) }

// scan refuses what is not text, and finds each "!", since the parser drops a bare tag silently.
func (l *loader) scan(file, text string) (bangs []spot, ok bool) {
	at := position{file, 1, 1}
	previous := ' '
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			l.fail(at, "the byte 0x%02x is not UTF-8; save the file as UTF-8", text[i])
			return nil, false
		case r < ' ' && r != '\n' && r != '\t', r == 0x7f:
			l.fail(at, "the control character 0x%02x is not text; save the file as UTF-8", r)
			return nil, false
		case r == '!' && previous != '!':
			bangs = append(bangs, spotAt(at.line, at.column))
		}
		at.column++
		if isLineBreak(r) {
			at.line, at.column = at.line+1, 1
		}
		previous = r
	}
	return bangs, true
}

func isLineBreak(r rune) bool { return r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' }

var (
	parserPrefix   = regexp.MustCompile(`^yaml: (line \d+: )?`)
	expressionLine = regexp.MustCompile(`\b(always|eventually|finally):`)
	starValue      = regexp.MustCompile(`[:,\[-] *\*`)
)

func (l *loader) syntaxError(file, text string, decoder *yaml.Decoder, err error) {
	cause := parserPrefix.ReplaceAllString(err.Error(), "")
	at := parserMark(file, decoder, "parser", "problem_mark")
	switch {
	case strings.HasPrefix(cause, "unknown anchor"):
		at = parserMark(file, decoder, "event", "start_mark")
	case strings.Contains(cause, "max depth"):
		at = parserMark(file, decoder, "parser", "context_mark")
		cause = "nested deeper than the limit of 100 levels"
	case strings.Contains(cause, "expected ':'"):
		at = parserMark(file, decoder, "parser", "context_mark")
	case strings.Contains(cause, "unexpected end of stream"), strings.Contains(cause, "unexpected document indicator"):
		at = parserMark(file, decoder, "parser", "context_mark")
		cause = "this quote is never closed"
	case strings.Contains(cause, "expected ',' or"):
		if opened := parserMark(file, decoder, "parser", "context_mark"); opened.line != at.line {
			at, cause = opened, cause+" for the bracket that opens here"
		}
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

// parserMark reads where the parser stopped. The text of its error has no column, and often the
// line of the enclosing block, so this looks inside the decoder; the library is frozen.
func parserMark(file string, decoder *yaml.Decoder, path ...string) position {
	v := reflect.ValueOf(decoder)
	for _, name := range append([]string{"parser"}, path...) {
		if v = reflect.Indirect(v).FieldByName(name); !v.IsValid() {
			return position{file, 1, 1}
		}
	}
	return position{file, int(v.FieldByName("line").Int()) + 1, int(v.FieldByName("column").Int()) + 1}
}
