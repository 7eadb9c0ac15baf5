//go:build linux && (amd64 || arm64)

package supervisor

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/providers/binary/internal/tracee"
)

// Where the fields of http.Request and url.URL are, in bytes, since Go 1.18 at least.
const (
	methodAt = 0
	urlAt    = 16
	lengthAt = 88
	pathAt   = 56
)

// sending is a request that the program has handed to a connection, and the harness has not yet read.
type sending struct {
	method, path string
	length       int64
	at           time.Duration
	// request is its address, and returns the stack that sent it.
	request uint64
	returns []uint64
}

// setBreakpoints has a new life report what the run was asked to find out.
func (s *program) setBreakpoints() error {
	if s.spec.Callers {
		if err := s.life.Break([]uint64{s.spec.Map.Sender}, s.noteSender); err != nil {
			return err
		}
	}
	tally := s.spec.Lines
	if tally == nil {
		return nil
	}
	addresses, indexes := s.spec.Map.Breakpoints(slices.Concat(tally.Skip, tally.Reached))
	reached := map[int]bool{}
	return s.life.Break(addresses, func(i int, _ tracee.Stop) bool {
		if line := indexes[i]; !reached[line] {
			reached[line], tally.Reached = true, append(tally.Reached, line)
		}
		return false
	})
}

func (s *program) noteSender(_ int, at tracee.Stop) bool {
	request, now := at.Word(at.Argument(1)), s.life.Now()
	returns := at.Returns()
	if s.spec.Map.Dumps(returns) {
		return true
	}
	// A function starts again after its stack has grown. A request that was never written is forgotten.
	s.life.sendings = slices.DeleteFunc(s.life.sendings, func(old sending) bool {
		return old.request == request || now-old.at > time.Second
	})
	s.life.sendings = append(s.life.sendings, sending{
		method: at.Text(request + methodAt), path: at.Text(at.Word(request+urlAt) + pathAt),
		length: int64(at.Word(request + lengthAt)), at: now, request: request, returns: returns,
	})
	return true
}

// senderOf finds the stack that sent a request. Of requests that look alike and come from different
// places at once, it names none.
func (s *program) senderOf(r *driver.Request) func() []source.Frame {
	alike := func(sent sending) bool {
		// A client may leave the length of a body unknown, and the path of the root empty.
		return sent.method == r.Method && (sent.path == r.URL.Path || sent.path+"/" == r.URL.Path) &&
			(sent.length <= 0 || sent.length == int64(len(r.Body)))
	}
	all := s.life.sendings
	first := slices.IndexFunc(all, alike)
	if first < 0 {
		return nil
	}
	returns := all[first].returns
	if slices.ContainsFunc(all, func(sent sending) bool { return alike(sent) && !slices.Equal(sent.returns, returns) }) {
		returns = nil
		for i := range all {
			if alike(all[i]) {
				all[i].returns = nil
			}
		}
	}
	s.life.sendings = slices.Delete(all, first, first+1)
	return func() []source.Frame { return s.spec.Map.Frames(returns) }
}
