package command

import (
	"io"
	"regexp"
	"strings"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/reports"
)

// writeMarkdown writes a report that is for strangers, so it names nothing on this machine.
func writeMarkdown(w io.Writer, done outcome) error {
	r, text := done.result, ""
	r.Reproduce = withoutFolders(r.Reproduce)
	if done.scenario != nil {
		file, err := scenariofile.Marshal(done.scenario)
		if err != nil {
			return err
		}
		text = string(file)
		r.Reproduce = strings.Join(
			append([]string{withoutFolders(programName), "scenario.yaml"}, choosing.FindAllString(r.Reproduce, -1)...), " ")
	}
	var log reports.LogExcerpts
	if done.trace != nil {
		log = done.trace.excerpts
	}
	return reports.Markdown(w, r, text, log)
}

var (
	// choosing matches the flags of a replay that the scenario's own text does not make needless.
	choosing = regexp.MustCompile(`--strict|--(?:autoscaler|autoscaler-version|binary|image|goals|catch) (?:'.*?'|\S+)`)
	// folders matches those of a binary, after its NAME= if it has one, and of any word that starts as a path does.
	folders = regexp.MustCompile(`(^| )(?:(')[./~][^']*/|[./~]\S*/)|(--binary )(?:('(?:[\w-]+=)?)[^']*/|([\w-]+=)?\S*/)`)
)

func withoutFolders(command string) string { return folders.ReplaceAllString(command, "$1$2$3$4$5./") }
