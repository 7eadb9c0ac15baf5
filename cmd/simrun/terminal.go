package main

import (
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColor(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// progress counts runs on a terminal, and writes nothing anywhere else. A failure to draw is no
// reason to stop.
type progress struct{ bar *progressbar.ProgressBar }

// newProgress counts up to total, unless that is -1.
func newProgress(w io.Writer, total int) progress {
	if !isTerminal(w) || total == 0 || total == 1 {
		return progress{}
	}
	return progress{progressbar.NewOptions(total, progressbar.OptionSetWriter(w),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("runs"),
		progressbar.OptionSetWidth(20), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())}
}

func (p progress) show(what string, runs int) {
	if p.bar != nil {
		p.bar.Describe(what)
		_ = p.bar.Set(runs)
	}
}

// clear makes way for other output, until the next show.
func (p progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
