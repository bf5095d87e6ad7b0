package embed

import (
	"context"
	"time"
)

// task is work that goes on in the background, whoever waits for it.
type task struct {
	began time.Time
	done  chan struct{}
	// ended and err are set once the task is done.
	ended time.Time
	err   error
}

func newTask() *task { return &task{began: time.Now(), done: make(chan struct{})} }

func (t *task) end(err error) {
	t.ended, t.err = time.Now(), err
	close(t.done)
}

func (t *task) isDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// wait reports whether the task is done. maxWait counts from the task's start, so only the first search waits.
func (t *task) wait(ctx context.Context, maxWait time.Duration) bool {
	select {
	case <-t.done:
	case <-ctx.Done():
	case <-time.After(time.Until(t.began.Add(maxWait))):
	}
	return t.isDone()
}
