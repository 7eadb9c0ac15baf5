package reports

import (
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// Markdown writes a run that failed as a report for the autoscaler's issue tracker, and nothing of any other
// run. The scenario is the text of its file, and may be empty.
func Markdown(w io.Writer, r sim.Result, scenario string) error {
	if !unexpected(r) {
		return nil
	}
	var b strings.Builder
	b.WriteString("## " + escape(r.Name+": "+strings.Join(strings.Fields(r.Reason), " ")) + "\n\n")
	b.WriteString(
		escape(
			"simrun ran "+autoscalerOf(r),
		) + " against a simulated cloud, with seed " + strconv.FormatInt(
			r.Seed,
			10,
		) + ".\n\n",
	)
	block := func(heading, language, text string) {
		if text != "" {
			b.WriteString("### " + heading + "\n\n" + fenced(language, text))
		}
	}
	block("Flags", "text", strings.Join(each(r.Autoscaler.Args, prose.Printable), "\n"))
	var hurt, story, violated page
	hurt.harm(r)
	if len(r.Story) > 0 {
		story.story(r.Story)
		story.sizes(r)
	}
	Text{}.violations(&violated, r)
	block("Who was hurt", "text", hurt.String())
	block("What happened", "text", story.String())
	block("What was violated", "text", violated.String())
	b.WriteString(sourceLinks(r))
	block("Scenario", "yaml", scenario)
	block("Replay it", "sh", prose.Printable(r.Reproduce))
	_, err := io.WriteString(w, b.String())
	return err
}

var (
	backticks = regexp.MustCompile("`+")
	// logCommand matches the start of a line that GitHub's runner would obey, however far it is indented.
	logCommand = regexp.MustCompile(`(?m)^(\pZ*)::`)
)

// fenced uses more backticks than the text has in a row, so that the text cannot end its block.
func fenced(language, text string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	lines := each(strings.Split(strings.Trim(text, "\n"), "\n"), prose.Printable)
	text = logCommand.ReplaceAllString(strings.Join(lines, "\n"), `$1\::`)
	return fence + language + "\n" + text + "\n" + fence + "\n\n"
}

var inLink = strings.NewReplacer("<", "%3C", ">", "%3E", "\\", "%5C")

// sourceLinks lists the callers of the first violation that has links.
func sourceLinks(r sim.Result) string {
	for _, v := range r.Violations {
		links := ""
		for _, c := range v.Callers {
			if c.Link != "" {
				place := path.Base(c.File) + ":" + strconv.Itoa(c.Line)
				links += "- [" + escape(
					place,
				) + "](<" + inLink.Replace(
					prose.Printable(c.Link),
				) + ">) " + escape(
					path.Base(c.Function),
				) + "\n"
			}
		}
		if links != "" {
			return "### Source, innermost first\n\n" + links + "\n"
		}
	}
	return ""
}
