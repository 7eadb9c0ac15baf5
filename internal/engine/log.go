package engine

import (
	"regexp"
	"strings"
)

// logWord matches what may be the name or the id of a node.
var logWord = regexp.MustCompile(`[\w.:/-]{16,}`)

// Log implements driver.Engine. Beside pools, where a log tells of little but nodes, it gives them the scenario's names.
func (e *Engine) Log(line string) {
	if len(e.World.Manifests.Pools) > 0 {
		line = logWord.ReplaceAllStringFunc(line, e.serverName)
	}
	e.witness.Log(line)
}

func (e *Engine) serverName(word string) string {
	name := strings.TrimRight(word, ".:")
	for _, g := range e.World.Groups {
		for _, s := range g.Servers {
			if name == s.NodeName || name == s.ProviderID || name == s.ID {
				return s.Name + word[len(name):]
			}
		}
	}
	return word
}
