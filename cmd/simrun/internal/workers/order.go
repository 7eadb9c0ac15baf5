package workers

import (
	"context"
	"iter"
)

// Lookahead is how many finished jobs may usually wait for an earlier one, each perhaps with an open file.
const Lookahead = 128

// InOrder runs up to width jobs at once, and yields their results in the order of the jobs, so that
// nothing depends on the width. It asks for a job only when it could start it, and for none once ctx
// has ended. The caller must take every result.
func InOrder[Result any](ctx context.Context, width, lookahead int, jobs iter.Seq[func() Result]) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		inOrder := make(chan chan Result, width+lookahead)
		go func() {
			defer close(inOrder)
			// One place is taken ahead of each job.
			running := make(chan struct{}, max(width, 1))
			running <- struct{}{}
			for job := range jobs {
				if ctx.Err() != nil {
					return
				}
				done := make(chan Result, 1)
				inOrder <- done
				go func() {
					done <- job()
					<-running
				}()
				running <- struct{}{}
			}
		}()
		for done := range inOrder {
			yield(<-done)
		}
	}
}
