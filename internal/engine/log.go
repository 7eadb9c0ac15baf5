package engine

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/simrun/simrun/internal/world"
)

// logWord matches what may be the name or the id of a node.
var logWord = regexp.MustCompile(`[\w.:/-]{16,}`)

// Log gives the nodes of pools the scenario's names, since a log there tells of little else.
func (h *host) Log(line string) {
	e := h.engine
	if len(e.World.Manifests.Pools) > 0 {
		line = logWord.ReplaceAllStringFunc(line, func(word string) string {
			name := strings.TrimRight(word, ".:")
			return cmp.Or(e.serverNames[name], name) + word[len(name):]
		})
	}
	e.witness.Log(h.client, line)
}

// nameServers has the engine remember what the cloud and Kubernetes call each server of a pool.
func (e *Engine) nameServers() {
	e.serverNames = map[string]string{}
	e.World.Observe(func(c *world.Change) {
		if s := c.Server; c.Kind == world.ServerLaunched && s.Group.Pool != nil {
			e.serverNames[s.ID], e.serverNames[s.NodeName], e.serverNames[s.ProviderID] = s.Name, s.Name, s.Name
		}
	})
}
