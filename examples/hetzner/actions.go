package hetzner

import (
	"cmp"
	"strconv"
	"time"

	"github.com/hetznercloud/hcloud-go/v2/hcloud/schema"

	"github.com/simrun/simrun/providers/fake"
)

// task is what an action is about. It is stored under the action's id.
type task struct {
	command string
	server  int64
}

// act begins an action on a server.
func act(r *fake.Request, command string, s fake.Server, takes time.Duration, finish func(*fake.Request) string) int {
	id := r.Begin(takes, finish).ID
	fake.Store(r, strconv.Itoa(id), task{command, number(s)})
	return id
}

func running(r *fake.Request, id int) bool {
	op, found := r.Operation(id)
	return found && op.Running()
}

func action(r *fake.Request, id int) schema.Action {
	op, _ := r.Operation(id)
	t := fake.Load[task](r, strconv.Itoa(id))
	a := schema.Action{
		ID: int64(id), Command: t.command, Status: "running", Started: op.Started,
		Resources: []schema.ActionResourceReference{{ID: t.server, Type: "server"}},
	}
	if !op.Running() {
		a.Status, a.Progress, a.Finished = "success", 100, &op.Ended
	}
	if op.Failed {
		a.Status, a.Error = "error", &schema.ActionError{Code: cmp.Or(op.Code, "action_failed"), Message: "Action failed"}
	}
	return a
}

func listActions(r *fake.Request) fake.Reply {
	ids := r.URL.Query()["id"]
	if len(ids) == 0 {
		return fake.Unmodelled("a listing of all actions")
	}
	var actions []schema.Action
	for _, text := range ids {
		id, _ := strconv.Atoi(text)
		if _, found := r.Operation(id); found {
			actions = append(actions, action(r, id))
		}
	}
	return page(r, "actions", actions)
}
