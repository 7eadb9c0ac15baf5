package escalator

import (
	"io"
	"math/rand"
	"net/http"
	"os"
	"strings"
	_ "unsafe" // For go:linkname.

	"github.com/sirupsen/logrus"

	"github.com/simrun/simrun/providers/internal/access"
	"github.com/simrun/simrun/scenarios"
)

// retryJitter is the AWS SDK's source of jitter. It is seeded from the clock and has no setter.
//
//go:linkname retryJitter github.com/aws/aws-sdk-go/internal/sdkrand.SeededRand
var retryJitter *rand.Rand

// isolate takes over the globals that Escalator and its SDK use. sim restores the environment.
func isolate(seed int64) (restore func()) {
	access.Setenv(scenarios.AWS, os.DevNull)
	retryJitter.Seed(seed)

	client, log := http.DefaultClient, logrus.StandardLogger()
	out, level, formatter, exit := log.Out, log.GetLevel(), log.Formatter, log.ExitFunc
	return func() {
		http.DefaultClient, log.ExitFunc = client, exit
		log.SetOutput(out)
		log.SetLevel(level)
		log.SetFormatter(formatter)
	}
}

// fatal is what a call of logrus.Fatal panics with, in place of ending the process.
type fatal string

func (f fatal) Error() string { return "exit status 1: " + string(f) }

// logFormat leaves out the time, which the trace has, and remembers a fatal message.
type logFormat struct {
	logrus.TextFormatter
	fatal fatal
}

func (f *logFormat) Format(entry *logrus.Entry) ([]byte, error) {
	if entry.Level == logrus.FatalLevel {
		f.fatal = fatal(entry.Message)
	}
	for _, start := range inMapOrder {
		if strings.HasPrefix(entry.Message, start) {
			entry.Message = start + " ..."
		}
	}
	return f.TextFormatter.Format(entry)
}

// inMapOrder starts the lines that Escalator logs for each new node, in the order of a map. They are cut
// short of the node's name, so that equal runs have equal traces.
var inMapOrder = []string{
	"Unable to get instance from cloud provider to determine registration lag, skipping",
	"Delta between node instantiation time and node registration:",
}

func captureLog(to io.Writer, level int) {
	log, format := logrus.StandardLogger(), &logFormat{
		TextFormatter: logrus.TextFormatter{DisableTimestamp: true, DisableColors: true},
	}
	if to == io.Discard {
		level = min(level, int(logrus.FatalLevel))
	}
	log.SetOutput(to)
	log.SetLevel(logrus.Level(level))
	log.SetFormatter(format)
	log.ExitFunc = func(int) { panic(format.fatal) }
}
