package pool

import (
	"maps"
	"time"
)

const (
	// failureMemory is how long a failed start stands for further ones, and the longest back-off.
	failureMemory = time.Minute
	// freeCrashes is how many crashes in a row are followed by an immediate restart.
	freeCrashes = 2
)

// health is the recent history of one way to start an upstream. The pool's lock guards it.
type health struct {
	failure    error // the last, until something has gone right
	recordedAt time.Time
	retryAt    time.Time
	crashes    int // since the last answer
}

func (p *Pool) healthOf(k key) *health {
	k.client = ""
	if p.health[k] == nil {
		p.health[k] = &health{}
	}
	return p.health[k]
}

// record notes how things went, nil for well, and for how long not to start the upstream.
func (h *health) record(err error, wait time.Duration) {
	h.failure, h.recordedAt, h.retryAt = err, time.Now(), time.Now().Add(wait)
}

func (h *health) crashed(err error) {
	if time.Since(h.recordedAt) > 2*failureMemory {
		h.crashes = 0
	}
	var wait time.Duration
	if h.crashes++; h.crashes > freeCrashes {
		wait = min(time.Second<<min(h.crashes-freeCrashes-1, 6), failureMemory)
	}
	h.record(err, wait)
}

// hold returns an error while the upstream is not to be started.
func (h *health) hold(name string) error {
	wait := time.Until(h.retryAt)
	if wait <= 0 {
		return nil
	}
	return notSent("%v\nThis call was not sent. The next try is in %s, or now with `toolwell sync %s`",
		h.failure, (wait + time.Second - 1).Truncate(time.Second), name)
}

// ClearFailures lets an upstream be started at once, whatever its history.
func (p *Pool) ClearFailures(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.health, func(k key, _ *health) bool { return k.name == name })
	maps.DeleteFunc(p.refreshes, func(_ string, r *refresh) bool { return r.name == name })
}

// Status is how an upstream is doing.
type Status struct {
	// Running counts its processes or connections.
	Running int
	// Failure is the last thing that went wrong, unless it has worked since.
	Failure error
}

// Status reports on an upstream as one of its accounts has it, without starting it.
func (p *Pool) Status(account string) Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	var status Status
	for k, i := range p.instances {
		if k.account == account && i.source != nil {
			status.Running++
		}
	}
	var latest time.Time
	for k, h := range p.health {
		if k.account == account && h.recordedAt.After(latest) {
			status.Failure, latest = h.failure, h.recordedAt
		}
	}
	return status
}
