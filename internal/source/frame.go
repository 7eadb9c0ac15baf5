// Package source names places in an autoscaler's source code: which code is its own, where a line
// is published, and which lines have run.
package source

import (
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Frame is one call on a stack.
type Frame struct {
	// Function has its package's name, as in core.(*StaticAutoscaler).RunOnce.
	Function string
	// File is the package's import path and the file's name, wherever the program was built.
	File string
	Line int
}

// Package returns the import path.
func (f Frame) Package() string { return path.Dir(f.File) }

// Split cuts a name as the Go runtime has it into the import path and a Frame's Function.
func Split(qualified string) (importPath, function string) {
	// Type arguments can hold import paths too.
	plain := qualified
	if open := strings.IndexByte(plain, '['); open >= 0 {
		plain = plain[:open] + plain[strings.LastIndexByte(plain, ']')+1:]
	}
	folder, function := path.Split(plain)
	name, _, _ := strings.Cut(function, ".")
	return folder + strings.ReplaceAll(name, "%2e", "."), strings.ReplaceAll(function, "%2e", ".")
}

// closureSuffix is what the compiler adds to a function's name for code that it splits off.
var closureSuffix = regexp.MustCompile(`(\.(func|gowrap|deferwrap)\d+|-range\d+|-fm)\b.*$`)

// Enclosing returns the declared function that a closure is in. Any other function is returned as it is.
func Enclosing(function string) string { return closureSuffix.ReplaceAllString(function, "") }

// Matches reports whether name is the function, with or without its package and receiver.
func Matches(function, name string) bool {
	bare := strings.NewReplacer("(*", "", ")", "")
	return strings.HasSuffix("."+bare.Replace(Enclosing(function)), "."+bare.Replace(name))
}

// Here notes the calling goroutine's stack. The frames are worked out only if someone asks.
func Here() func() []Frame {
	var counters [96]uintptr
	stack := slices.Clone(counters[:runtime.Callers(2, counters[:])])
	return func() (frames []Frame) {
		for calls, more := runtime.CallersFrames(stack), true; more; {
			var call runtime.Frame
			call, more = calls.Next()
			frames = append(frames, frameOf(call.Function, call.File, call.Line))
		}
		return frames
	}
}

func frameOf(qualified, file string, line int) Frame {
	importPath, function := Split(qualified)
	return Frame{Function: function, File: importPath + "/" + path.Base(file), Line: line}
}

// printedCall is two lines of a stack as Go and zap print it: the function, and then its file.
var printedCall = regexp.MustCompile(`(?m)^(\S+?)(?:\([^()\n]*\))?\n\t(\S+\.go):(\d+)`)

// Parse reads the frames of the first goroutine in a printed stack.
func Parse(stack string) (frames []Frame) {
	for goroutine := range strings.SplitSeq(stack, "\n\n") {
		for _, match := range printedCall.FindAllStringSubmatch(goroutine, -1) {
			line, _ := strconv.Atoi(match[3]) // It is all digits.
			frames = append(frames, frameOf(match[1], match[2], line))
		}
		if frames != nil {
			break
		}
	}
	return frames
}
