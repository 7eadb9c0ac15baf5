// Package logline reads the lines that klog, zap and logrus write.
package logline

import (
	"regexp"
	"strings"
)

var (
	// head matches what comes before a message: the time, and the process's id.
	head = regexp.MustCompile(`^[IEWF]\d{4} [\d:.]+ +\d+ |"(time|ts)":"[^"]*",?|^time="[^"]*" `)
	// particular matches what changes each time that the same thing is logged: a word with a digit.
	particular = regexp.MustCompile(`[\w-]*\d[\w-]*`)
)

// IsError reports whether a line is an error or a warning.
func IsError(line string) bool {
	if len(line) > 5 && strings.ContainsAny(line[:1], "EWF") && '0' <= line[1] && line[1] <= '9' {
		return true
	}
	for _, mark := range []string{`"level":"ERROR"`, `"level":"error"`, "level=error", "level=warn"} {
		if strings.Contains(line[:min(len(line), 80)], mark) {
			return true
		}
	}
	return false
}

// Message returns a line without its time.
func Message(line string) string { return head.ReplaceAllString(line, "") }

// Shape is the same for two messages that differ only in names and numbers.
func Shape(message string) string { return particular.ReplaceAllString(message, "") }
