package command

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/simrun/simrun/internal/prose"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColor(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// progress counts runs: with a bar on a terminal, and anywhere else with a line now and then. A failure
// to write is no reason to stop.
type progress struct {
	bar *progressbar.ProgressBar
	// w is set in place of bar.
	w           io.Writer
	began, last time.Time
}

// progressEvery is seldom enough for a CI log, and often enough that no runner takes the job for dead.
const progressEvery = 30 * time.Second

// newProgress counts up to total, unless that is -1.
func newProgress(w io.Writer, total int) *progress {
	switch {
	case total == 0 || total == 1:
		return &progress{}
	case !isTerminal(w):
		return &progress{w: w, began: time.Now(), last: time.Now()}
	}
	return &progress{bar: progressbar.NewOptions(total, progressbar.OptionSetWriter(w),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("runs"),
		progressbar.OptionSetWidth(20), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())}
}

func (p *progress) show(what string, runs int) {
	if p.bar != nil {
		p.bar.Describe(what)
		_ = p.bar.Set(runs)
	} else if time.Since(p.last) >= progressEvery {
		p.announce(what + ", " + prose.Plural(runs, "run") + " so far")
	}
}

// announce writes a line at once, where there is no bar to say it.
func (p *progress) announce(text string) {
	if p.w != nil {
		p.last = time.Now()
		fmt.Fprintf(p.w, "simrun: after %s: %s\n", p.last.Sub(p.began).Round(time.Second), prose.Printable(text))
	}
}

// clear makes way for other output, until the next show.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
