package sandbox

import (
	"context"
	"time"
)

// longStretch is how long a snippet may compute before it has to take turns with others.
const longStretch = 20 * time.Millisecond

// clock keeps a snippet to its own time, and to its share of the processor.
//
// Snippets that compute at length take turns on all cores but one. That one stays free for the
// rest of the process and for ordinary snippets, however many are spinning.
type clock struct {
	deadline  time.Time
	busySince time.Time
	cores     chan struct{}
	hasCore   bool
}

func startClock(ownTime time.Duration, cores chan struct{}) clock {
	now := time.Now()
	return clock{deadline: now.Add(ownTime), busySince: now, cores: cores}
}

func (c *clock) expiresBefore(t time.Time) bool { return c.deadline.Before(t) }

// shareCores goes to the back of the line for a core, once the snippet has been busy for long.
func (c *clock) shareCores(ctx context.Context) {
	if time.Since(c.busySince) < longStretch {
		return
	}
	c.rest()
	select {
	case c.cores <- struct{}{}:
		c.hasCore = true
	case <-ctx.Done():
	}
}

// rest gives up the snippet's core, if it has one.
func (c *clock) rest() {
	if c.hasCore {
		<-c.cores
		c.hasCore = false
	}
}

// pause begins a wait, which does not count as the snippet's own time if it is free.
func (c *clock) pause(free bool) (resume func()) {
	c.rest()
	began := time.Now()
	return func() {
		waited := time.Since(began)
		if free {
			c.deadline = c.deadline.Add(waited)
		}
		// A wait only makes up for as much computing, so that setTimeout(f, 0) is no way around the line.
		c.busySince = c.busySince.Add(2 * waited)
		if now := time.Now(); c.busySince.After(now) {
			c.busySince = now
		}
	}
}
