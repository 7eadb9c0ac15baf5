package sim

import (
	"cmp"

	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

func (r *recorder) violation(v judge.Violation) {
	program, culprit := r.culprit(v)
	if culprit != "" {
		v.Message = culprit + ": " + v.Message
	}
	e := r.event(EventViolation, world.Autoscaler, v.Group, v.Invariant+": "+v.Message)
	e.Program = culprit
	if v.Unlisted {
		e.Kind = EventRepeat
		r.add(e, false)
		return
	}
	result := Violation{
		Invariant: v.Invariant,
		AtSeconds: e.AtSeconds,
		Group:     e.Group,
		Message:   v.Message,
		Program:   program,
		Excuse:    v.Excuse,
		Assertion: v.Assertion,
		Line:      v.Line,
		Stack:     v.Stack,
	}
	switch {
	case v.Excuse != "":
		r.excused = append(r.excused, result)
		e.Kind, e.Text = EventProcess, "excused: "+e.Text
	default:
		if v.Overdue {
			result.Logged = r.errors[cmp.Or(v.Program, r.world.Programs[0])].repeated(v.Since, r.world.Now())
		}
		r.violations, r.atFault = append(r.violations, result), append(r.atFault, r.requestAtFault(v))
	}
	r.add(e, true)
}

// culprit names the program at fault, and its replica if one has just acted. Both are empty if only one process runs.
func (r *recorder) culprit(v judge.Violation) (program, replica string) {
	switch c := r.world.Cause().Client; {
	case v.Program == nil:
		return "", ""
	case !v.Overdue && c != nil && c.Program.Principal == v.Program:
		return c.Program.Name, c.Name()
	}
	return v.Program.Name, v.Program.Name
}

// requestAtFault returns the request that set a violation off. One that is found once an instant is
// over has no cause of its own, and is put down to that instant's last write.
func (r *recorder) requestAtFault(v judge.Violation) *world.Request {
	request := r.world.Cause().Request
	if request == nil && r.lastWriteAt == r.world.Now() {
		request = r.lastWrite
	}
	if v.Overdue || v.Stack != "" || request != nil && v.Program != nil && request.Client.Program.Principal != v.Program {
		return nil
	}
	return request
}
