package scenariofile

import "strings"

// counter counts the keys and values that a text writes. An empty one counts, and an alias as one.
//
// The YAML parser builds a whole document before it returns, at some 200 bytes for a value that a
// file can write in one. So this goes first, and reads just enough of the syntax to tell punctuation
// from text. It leaves mistakes to the parser.
type counter struct {
	text string
	// at is the next byte, and lineStart the first of its line.
	at, lineStart int
	values        int
	// open holds the open brackets, and newItem is set after one of them or a comma.
	open    []bracket
	newItem bool
	// Outside brackets, indent is the column of the latest key or dash, and item where the next began.
	indent, item int
}

type bracket struct {
	list bool
	// paired is set once a list's item has turned out to be a key and a value.
	paired bool
}

const noColumn = -1

var lineBreaks = strings.NewReplacer("\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// countValues stops once it has counted more than most.
func countValues(text string, most int) int {
	c := counter{text: lineBreaks.Replace(text), indent: noColumn, item: noColumn}
	for c.at < len(c.text) && c.values <= most {
		switch b := c.text[c.at]; {
		case b == '\n':
			c.at++
			c.lineStart, c.item = c.at, noColumn
		case b == ' ' || b == '\t':
			c.at++
		case b == '#':
			c.skipUntil("\n")
		case len(c.open) > 0:
			c.inBrackets(b)
		default:
			c.inBlock(b)
		}
	}
	return c.values
}

func (c *counter) inBlock(b byte) {
	column := c.at - c.lineStart
	if c.item == noColumn {
		c.item = column
	}
	switch {
	case column == 0 && c.documentMarker(c.at):
		c.at, c.indent, c.item = c.at+len("---"), noColumn, noColumn
	case (b == '-' || b == '?' || b == ':') && c.blank(c.at+1):
		if b == '-' {
			c.values++
		} else if b == '?' || c.item < column {
			c.values += 2
		}
		c.at, c.indent, c.item = c.at+1, c.item, noColumn
	case b == '|' || b == '>':
		c.skipIndented()
	case !c.skipToken(b):
		if c.skipPlain("\n"); !strings.HasPrefix(c.text[c.at:], ":") {
			c.skipIndented()
		}
	}
}

func (c *counter) inBrackets(b byte) {
	inner, closes := &c.open[len(c.open)-1], b == ']' || b == '}'
	if c.newItem && !closes {
		if c.values++; !inner.list {
			c.values++
		}
	}
	c.newItem = b == ','
	switch {
	case closes:
		c.at, c.open = c.at+1, c.open[:len(c.open)-1]
	case b == ',':
		c.at, inner.paired = c.at+1, false
	case b == '?' || b == ':':
		if inner.list && !inner.paired {
			c.values += 2
		}
		c.at, inner.paired = c.at+1, true
	case !c.skipToken(b):
		c.skipPlain(",?[]{}")
	}
}

// skipToken passes what reads the same inside brackets and outside, and reports whether b starts that.
func (c *counter) skipToken(b byte) bool {
	switch b {
	case '[', '{':
		c.at, c.open, c.newItem = c.at+1, append(c.open, bracket{list: b == '['}), true
	case '"', '\'':
		// A doubled single quote reads as two texts, which comes to the same.
		for c.at++; c.at < len(c.text) && c.text[c.at] != b; c.at++ {
			if b == '"' && c.text[c.at] == '\\' {
				c.at++
			}
		}
		c.at++
	case '&', '*':
		c.skipUntil(" \t\n,:?]}")
	case '!':
		c.skipUntil(" \t\n")
	default:
		return false
	}
	return true
}

func (c *counter) skipUntil(stops string) {
	for c.at < len(c.text) && strings.IndexByte(stops, c.text[c.at]) < 0 {
		c.at++
	}
}

// skipPlain passes unquoted text, up to a key's colon, a comment or one of stops.
func (c *counter) skipPlain(stops string) {
	for c.at++; c.at < len(c.text); c.at++ {
		b := c.text[c.at]
		if b == ':' && c.blank(c.at+1) || b == '#' && c.blank(c.at-1) || strings.IndexByte(stops, b) >= 0 {
			return
		}
	}
}

// skipIndented passes the rest of the line, and the lines that continue its text.
func (c *counter) skipIndented() {
	for c.skipUntil("\n"); c.at < len(c.text); c.skipUntil("\n") {
		line := c.text[c.at+1:]
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if indent <= c.indent && !c.blank(c.at+1+indent) || c.documentMarker(c.at+1) {
			return
		}
		c.at++
	}
}

func (c *counter) documentMarker(at int) bool {
	return (strings.HasPrefix(c.text[at:], "---") || strings.HasPrefix(c.text[at:], "...")) && c.blank(at+len("---"))
}

func (c *counter) blank(at int) bool {
	return at >= len(c.text) || c.text[at] == ' ' || c.text[at] == '\t' || c.text[at] == '\n'
}
