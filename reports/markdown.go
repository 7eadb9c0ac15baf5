package reports

import (
	"fmt"
	"io"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/output/logline"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// Markdown writes a run that failed as a report for the autoscaler's issue tracker, and nothing of any other
// run. The scenario is the text of its file, and may be empty. So may the log.
func Markdown(w io.Writer, r sim.Result, scenario string, log LogExcerpts) error {
	if !unexpected(r) {
		return nil
	}
	r = withOneOfEachCrash(r)
	var b strings.Builder
	b.WriteString("## " + escape(r.Name+": "+strings.Join(strings.Fields(r.Reason), " ")) + "\n\n")
	b.WriteString(escape("simrun ran "+autoscalerOf(r)) + " against a simulated cloud, with seed ")
	b.WriteString(strconv.FormatInt(r.Seed, 10) + ".\n\n")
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
	for _, v := range addressed(r.Violations) {
		if v.First && len(v.Callers) == 0 && v.Stack == "" {
			block(escape("Its log before "+v.Invariant+" at "+prose.Seconds(v.AtSeconds)), "text", log.before[v.Invariant])
		}
	}
	b.WriteString(sourceLinks(r))
	block("Scenario", "yaml", scenario)
	block("Replay it", "sh", prose.Printable(r.Reproduce))
	_, err := io.WriteString(w, b.String())
	return err
}

// buildFolder matches where a stack says that a file was on the machine that built the program.
var buildFolder = regexp.MustCompile(`(?m)^(\s+)/.*/([^/]+/[^/]+\.(?:go|s):\d+)`)

func withoutBuildFolders(stack string) string { return buildFolder.ReplaceAllString(stack, "$1$2") }

// withOneOfEachCrash tells a crash loop once, and how often it came round.
func withOneOfEachCrash(r sim.Result) sim.Result {
	places, times := map[string]int{}, map[int]int{}
	var violations []sim.Violation
	// again is the time of the first crash that repeats.
	again := math.Inf(1)
	for _, v := range r.Violations {
		if v.Invariant == "no-crash" {
			shape := logline.Shape(fmt.Sprint(v.Message, v.Callers))
			if i, seen := places[shape]; seen {
				times[i]++
				again = min(again, violations[i].AtSeconds)
				continue
			}
			places[shape] = len(violations)
		}
		v.Stack = withoutBuildFolders(v.Stack)
		violations = append(violations, v)
	}
	for i, n := range times {
		violations[i].Message += " (and " + prose.Plural(n, "more time") + ")"
	}
	told := map[string]bool{}
	r.Violations, r.Story = violations, slices.DeleteFunc(slices.Clone(r.Story), func(e sim.Event) bool {
		if e.Kind != sim.EventProcess && e.Kind != sim.EventLog && !strings.HasPrefix(e.Text, "no-crash:") {
			return false
		}
		shape := logline.Shape(e.Text)
		repeated := told[shape] && e.AtSeconds > again
		told[shape] = true
		return repeated
	})
	return r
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
