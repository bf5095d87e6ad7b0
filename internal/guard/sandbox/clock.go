package sandbox

import (
	"context"
	"time"
)

// timeSlice is how long a snippet may compute before it has to take turns with others.
const timeSlice = 20 * time.Millisecond

// clock enforces [Limits.OwnTime], and shares the processor between snippets.
//
// Snippets that compute for long take turns on all cores but one. The last core stays free for the
// rest of the process and for ordinary snippets, however many are spinning.
type clock struct {
	deadline  time.Time
	busySince time.Time
	turns     *turns
}

func startClock(ownTime time.Duration, t *turns) clock {
	now := time.Now()
	return clock{deadline: now.Add(ownTime), busySince: now, turns: t}
}

func (c *clock) expiresBefore(t time.Time) bool { return c.deadline.Before(t) }

// shareCores makes the snippet queue for a core again, once it has been busy for a whole time slice.
// The wait is not the snippet's own time.
func (c *clock) shareCores(ctx context.Context) {
	if time.Since(c.busySince) < timeSlice {
		return
	}
	began := time.Now()
	c.turns.next(ctx)
	c.deadline = c.deadline.Add(time.Since(began))
}

// releaseCore gives up the snippet's core, if it has one.
func (c *clock) releaseCore() { c.turns.release() }

// pause begins a wait. A free wait, such as one for a tool, does not count as the snippet's own time.
func (c *clock) pause(free bool) (resume func()) {
	c.releaseCore()
	began := time.Now()
	return func() {
		waited := time.Since(began)
		if free {
			c.deadline = c.deadline.Add(waited)
		}
		// A wait cancels only an equal amount of computing, so that setTimeout(f, 0) cannot skip the queue.
		c.busySince = c.busySince.Add(2 * waited)
		if now := time.Now(); c.busySince.After(now) {
			c.busySince = now
		}
	}
}
