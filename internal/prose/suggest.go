package prose

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Suggest ends a message about an unknown word, with the nearest valid word or else the choices.
func Suggest(word string, valid []string) string {
	const listed = 30
	if near := Nearest(word, valid); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	switch {
	case len(valid) == 0:
		return "there are none"
	case len(valid) > listed:
		return fmt.Sprintf("expected one of %s and %d more", strings.Join(valid[:listed], ", "), len(valid)-listed)
	}
	return "expected one of " + strings.Join(valid, ", ")
}

// Nearest returns the valid word that word is likely a slip for, or nothing.
func Nearest(word string, valid []string) string {
	if len(word) > 100 {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", max(1, utf8.RuneCountInString(word)/3)+1
	for _, candidate := range valid {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && swapped(word, lower) {
			distance = 1
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

// swapped reports whether two words differ only in the order of two neighbouring letters.
func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
