package command

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/cmd/simrun/internal/search"
	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/scenarios"
)

// chooseGuidance says what the search has to go by: a binary's lines, and the corpus of earlier searches.
func (f *exploreFlags) chooseGuidance(cmd *cobra.Command, s *search.Search) error {
	s.Guided = f.guided || !cmd.Flags().Changed("guided") && (len(f.programs) > 0 || f.corpus != "")
	if f.corpus != "" && !s.Guided {
		return errors.New("--corpus cannot go with --guided=false")
	}
	if len(f.programs) > 0 {
		f.findCode(cmd.ErrOrStderr(), f.prepare(generate.Scenarios(s.Subjects[0]).Example(0)))
		s.Code = f.code
	}
	if f.corpus == "" {
		return nil
	}
	var err error
	s.Corpus, err = readCorpus(f.corpus, s.Subjects)
	return err
}

// readCorpus returns the folder's scenarios that are for these subjects, in the order of their names.
func readCorpus(dir string, subjects []generate.Options) (corpus []*scenarios.Scenario, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("--corpus: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("--corpus: %w", err)
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".yaml") {
			continue
		}
		file := filepath.Join(dir, entry.Name())
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("--corpus: %w", err)
		}
		loaded, _, err := scenariofile.Load(file, data, vocabulary())
		if err != nil {
			return nil, fmt.Errorf("--corpus: mend or remove this file: %w", err)
		}
		for _, sc := range loaded {
			if slices.ContainsFunc(subjects, func(subject generate.Options) bool { return subject.Suits(sc) }) {
				corpus = append(corpus, generate.Unscripted(sc))
			}
		}
	}
	return corpus, nil
}

// keepInCorpus names a file by its content, so that searches can share a folder.
func (f *exploreFlags) keepInCorpus(sc *scenarios.Scenario) error {
	if f.corpus == "" {
		return nil
	}
	text, err := scenariofile.Marshal(sc)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(f.corpus, fmt.Sprintf("%s-%.6x.yaml", sc.Cloud, sha256.Sum256(text))), text)
}
