package world

import (
	"container/heap"
	"math"
	"time"
)

// Never is later than any event.
const Never = time.Duration(math.MaxInt64)

// Timer is an event that has not run yet.
type Timer struct {
	at    time.Duration
	seq   uint64
	cause Cause
	run   func()
	queue *timerQueue
	index int
}

// Stop cancels the event. It does nothing on a nil Timer, or one that has run.
func (t *Timer) Stop() {
	if t.Active() {
		heap.Remove(t.queue, t.index)
	}
}

// Active reports whether the event is still to run.
func (t *Timer) Active() bool { return t != nil && t.index >= 0 }

type clock struct {
	now    time.Duration
	seq    uint64
	ran    uint64
	cause  Cause
	timers timerQueue
}

// Now is the time since the start of the run.
func (c *clock) Now() time.Duration { return c.now }

// After runs an event d from now, behind those already due then. It inherits the present cause.
func (c *clock) After(d time.Duration, run func()) *Timer {
	c.seq++
	t := &Timer{at: c.now + min(max(d, 0), Never-c.now), seq: c.seq, cause: c.cause, run: run, queue: &c.timers}
	heap.Push(&c.timers, t)
	return t
}

// Next returns when the next event is due, or Never.
func (c *clock) Next() time.Duration {
	if len(c.timers) == 0 {
		return Never
	}
	return c.timers[0].at
}

// Advance runs every event that is due up to and at t.
func (c *clock) Advance(t time.Duration) {
	for c.Next() <= t {
		timer := heap.Pop(&c.timers).(*Timer)
		c.now = timer.at
		c.ran++
		c.As(timer.cause, timer.run)
	}
	c.now = max(c.now, t)
}

// EventsRun counts the events so far.
func (c *clock) EventsRun() uint64 { return c.ran }

// Cause is who is acting now.
func (c *clock) Cause() Cause { return c.cause }

// As puts down what run changes, and the events that it sets off, to cause.
func (c *clock) As(cause Cause, run func()) {
	outer := c.cause
	c.cause = cause
	run()
	c.cause = outer
}

type timerQueue []*Timer

func (q timerQueue) Len() int { return len(q) }

func (q timerQueue) Less(i, j int) bool {
	return q[i].at < q[j].at || q[i].at == q[j].at && q[i].seq < q[j].seq
}

func (q timerQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *timerQueue) Push(x any) {
	t := x.(*Timer)
	t.index = len(*q)
	*q = append(*q, t)
}

func (q *timerQueue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	(*q)[last] = nil
	*q = (*q)[:last]
	t.index = -1
	return t
}
