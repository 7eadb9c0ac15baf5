package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Time      string        `xml:"time,attr"`
	Failure   *junitOutcome `xml:"failure"`
	Error     *junitOutcome `xml:"error"`
	Skipped   *junitOutcome `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(status sim.Status) {
	c.Tests++
	switch status {
	case sim.Hurt, sim.Failed:
		c.Failures++
	case sim.Error:
		c.Errors++
	case sim.Skipped:
		c.Skipped++
	}
}

// JUnit writes a suite for each file and a case for each run. Known and caught runs pass, and hurt ones fail.
func JUnit(w io.Writer, r Report) error {
	all := junitSuites{Name: "simrun"}
	suites := map[string]*junitSuite{}
	runs := r.Runs
	if r.Interrupted {
		// Else the runs that did finish would pass for the whole.
		runs = append(
			runs[:len(runs):len(runs)],
			sim.Result{Name: "interrupted", File: "simrun", Status: sim.Error, Reason: r.Summary()},
		)
	}
	for _, run := range runs {
		suite := suites[run.File]
		if suite == nil {
			suite = &junitSuite{Name: prose.Printable(run.File)}
			suites[run.File], all.Suites = suite, append(all.Suites, suite)
		}
		c := junitCase{
			Name:      prose.Printable(title(run)),
			ClassName: suite.Name,
			File:      suite.Name,
			Time:      fmt.Sprintf("%.3f", run.WallSeconds),
		}
		outcome := &junitOutcome{Message: prose.Printable(headline(run)), Text: account(run)}
		switch run.Status {
		case sim.Hurt, sim.Failed:
			c.Failure = outcome
		case sim.Error:
			c.Error = outcome
		case sim.Skipped:
			c.Skipped = outcome
		default:
			c.Output = outcome.Text
		}
		suite.Cases = append(suite.Cases, c)
		suite.add(run.Status)
		all.add(run.Status)
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

// account is the text report of one run.
func account(run sim.Result) string {
	var b strings.Builder
	_ = Text{}.Run(&b, run) // A Builder does not fail.
	return strings.TrimRight(b.String(), "\n")
}
