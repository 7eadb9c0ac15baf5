package scenariofile

import "strings"

// estimateValues counts a text's keys and values from its punctuation, and holds none of them. The parser builds a
// whole document before it can be counted, which for a file of nothing but commas takes a gigabyte. The estimate
// passes over quotes and comments, and is too high only where a block of text looks like YAML.
func estimateValues(text string) (values int) {
	// open holds the brackets that are not closed, and starts is set where a value could start.
	var open []byte
	starts := true
	for i := 0; i < len(text); i++ {
		c, spaced := text[i], i+1 == len(text) || strings.IndexByte(" \t\n", text[i+1]) >= 0
		inMapping := len(open) > 0 && open[len(open)-1] == '{'
		switch {
		case c == ' ' || c == '\t':
			continue
		case c == '#' && (i == 0 || strings.IndexByte(" \t\n", text[i-1]) >= 0):
			i = endOf(text, i, '\n') - 1
		case starts && (c == '"' || c == '\''):
			i, starts = endOf(text, i, c), false
			continue
		case c == '\n':
		case (starts || len(open) > 0) && (c == '[' || c == '{'):
			open = append(open, c)
			values += valuesPerItem(c, text[i+1:])
		case len(open) > 0 && (c == ']' || c == '}'):
			open = open[:len(open)-1]
		case len(open) > 0 && c == ',':
			values += valuesPerItem(open[len(open)-1], text[i+1:])
		case c == ':' && inMapping:
		case c == ':' && spaced, c == '?' && starts && spaced:
			values += 2
		case c == '-' && starts && spaced:
			values++
		default:
			starts = false
			continue
		}
		starts = true
	}
	return values
}

// valuesPerItem is how many the item at the start of a text adds to what a bracket holds.
func valuesPerItem(bracket byte, text string) int {
	switch text = strings.TrimLeft(text, " \t\n"); {
	case text == "" || text[0] == ']' || text[0] == '}':
		return 0
	case bracket == '{':
		return 2
	}
	return 1
}

// endOf returns where the quote or the comment that starts at i ends.
func endOf(text string, i int, end byte) int {
	for i++; i < len(text); i++ {
		switch {
		case end == '"' && text[i] == '\\', end == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == end:
			return i
		}
	}
	return len(text)
}
