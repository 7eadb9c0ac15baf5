package kept

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

// Shared is a scenario as simrun writes it anywhere.
type Shared struct {
	*scenarios.Scenario
	Settings

	withheld map[string]bool
	secrets  []secret
}

// Share returns what may be written of a scenario, which it leaves as it is.
func Share(sc *scenarios.Scenario) *Shared {
	s := &Shared{Scenario: new(*sc), Settings: SettingsOf(sc), withheld: map[string]bool{}}
	s.visit(reflect.ValueOf(s.Scenario).Elem())
	return s
}

// visit goes by type, so that a new verb or key which holds objects or a program is covered too.
func (s *Shared) visit(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			copied := reflect.New(v.Type().Elem())
			copied.Elem().Set(v.Elem())
			s.visit(copied.Elem())
			v.Set(copied)
		}
	case reflect.Slice:
		if v.Len() > 0 && v.Type().Elem().Kind() == reflect.Struct {
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
			for i := range v.Len() {
				s.visit(v.Index(i))
			}
		}
	case reflect.Struct:
		s.visitStruct(v)
	default:
	}
}

func (s *Shared) visitStruct(v reflect.Value) {
	switch part := v.Addr().Interface().(type) {
	case *scenarios.Object:
		*part = s.object(*part)
	case *scenarios.Workload:
		part.Annotations = s.annotations(part.Annotations)
	case *scenarios.Autoscaler:
		shown, secrets := s.autoscaler(*part)
		*part, s.secrets = shown, append(s.secrets, secrets...)
		for _, secret := range secrets {
			s.withhold(secret.name)
		}
	default:
		for i := range v.NumField() {
			s.visit(v.Field(i))
		}
	}
}

// withhold notes a name, and returns true.
func (s *Shared) withhold(name string) bool {
	s.withheld[name] = true
	return true
}

// Withheld names, in order, the flags, variables, annotations and ConfigMaps that have lost their values.
func (s *Shared) Withheld() []string { return slices.Sorted(maps.Keys(s.withheld)) }

// Scrubber takes the withheld flags and variables out of text that an autoscaler wrote, such as its log. It is nil
// if there are none.
func (s *Shared) Scrubber() *strings.Replacer {
	// A shorter value is too likely to be part of some other word, so it goes only after its name.
	const shortest = 6
	var texts [][2]string
	for _, secret := range s.secrets {
		quoted := strconv.Quote(secret.value)
		texts = append(texts, [2]string{secret.name + "=" + secret.value, secret.name + "=" + Withheld},
			[2]string{quoted, strconv.Quote(Withheld)})
		for _, part := range append(s.partsOf(secret), quoted[1:len(quoted)-1]) {
			if len(part) >= shortest {
				texts = append(texts, [2]string{part, Withheld})
			}
		}
	}
	if len(texts) == 0 {
		return nil
	}
	// The longest goes first, since one secret may start with another.
	slices.SortFunc(texts, func(a, b [2]string) int { return cmp.Or(len(b[0])-len(a[0]), cmp.Compare(a[0], b[0])) })
	var pairs []string
	for _, text := range texts {
		pairs = append(pairs, text[:]...)
	}
	return strings.NewReplacer(pairs...)
}

// partsOf returns a secret's lines and, of a file, the values in them, which a program may quote alone.
func (s *Shared) partsOf(secret secret) []string {
	lines := strings.Split(secret.value, "\n")
	if !secret.isFile {
		return lines
	}
	var parts []string
	for _, line := range lines {
		parts = append(parts, strings.TrimSpace(line))
		for _, word := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\"',=[]{}<>", r) }) {
			// A key is followed by a colon, and is likely to be a word that a log has anyway.
			isKey := strings.HasSuffix(word, ":") || strings.Contains(line, word+`":`) || strings.HasPrefix(line, word+"=")
			if !isKey && !s.Shows("", word) {
				parts = append(parts, word)
			}
		}
	}
	return parts
}
