package kept_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/testing/fixture"
)

func TestNothingIsWithheldFromTheCorpus(t *testing.T) {
	for _, sc := range fixture.Corpus(t, "") {
		assert.Empty(t, kept.Share(sc).Withheld(), sc.Name)
	}
}
