package command

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/load/scenariopath"
)

// replayCommand returns a shell command that runs the task again.
func (f *runFlags) replayCommand(t task) string {
	file, reminder := t.job.Scenario.File, ""
	if wasPiped(file) {
		file, reminder = "-", " # with the same scenario on standard input"
	}
	words := slices.DeleteFunc(
		[]string{programName, t.command, asArgument(file)},
		func(word string) bool { return word == "" },
	)
	if !t.alone {
		words = append(words, "--match", exactPattern(cmp.Or(t.origin, t.job.Scenario.Name)))
	}
	words = append(words, t.picks...)
	words = append(words, "--seed", strconv.FormatInt(t.seed, 10))
	if t.job.Catch != "" {
		words = append(words, "--catch", t.job.Catch)
	}
	if f.strict {
		words = append(words, "--strict")
	}
	if f.repeat > 1 {
		words = append(words, "--repeat", strconv.Itoa(f.repeat))
	}
	if f.timeout > 0 {
		words = append(words, "--timeout", f.timeout.String())
	}
	words = append(words, f.choiceFlags()...)
	if len(f.extraArgs) > 0 {
		words = append(append(words, "--"), kept.SettingsOf(t.job.Scenario).Args(f.extraArgs)...)
	}
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return strings.Join(words, " ") + reminder
}

// wasPiped reports whether the name would not lead to the same content again.
func wasPiped(file string) bool {
	info, err := os.Stat(file)
	return file == "-" || file == "/dev/stdin" || strings.HasPrefix(file, "/dev/fd/") ||
		err == nil && !info.Mode().IsRegular()
}

// exactPattern matches only name, and is printable whatever that holds.
func exactPattern(name string) string {
	var b strings.Builder
	for _, r := range regexp.QuoteMeta(name) {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\x{%x}`, r)
		}
	}
	return "^" + b.String() + "$"
}

var shellSafe = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

func shellQuote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// asArgument names a file so that simrun would read it again.
func asArgument(file string) string {
	if file != "-" && !strings.HasPrefix(file, scenariopath.Builtin) &&
		(file[0] == '-' || filepath.Ext(file) == "" && filepath.Base(file) == file) {
		return "./" + file
	}
	return file
}
