// Package audit records every call, denial and change of a workspace, and sums up its usage. It
// writes in batches, off the path of a call.
package audit

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/system/logbook"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	// batchTime is how long an entry waits for others, and so the most that a crash can lose.
	batchTime = 200 * time.Millisecond
	retryTime = 2 * time.Second
	// maxWaiting bounds the bytes that are held while the database cannot be written to.
	maxWaiting = 32 << 20
	// MaxPayload is how much is kept of arguments or of a result, in bytes.
	MaxPayload = 16 << 10
	maxName    = 200
	maxDetail  = 2000
)

// Log is the audit log of one workspace. One that is nil records nothing.
type Log struct {
	store *store.Workspace
	warn  func(string)

	mu        sync.Mutex
	waiting   batch
	lastCount int // of the entries in a batch
	timer     *time.Timer
	written   chan struct{} // closed at the next write
	meters    map[meter]store.Usage
	closed    bool

	writing sync.Mutex
}

// batch is what has not been written yet.
type batch struct {
	entries []apitypes.AuditEntry
	size    int
	dropped int
	usage   map[store.UsageKey]store.Usage
	// later is usage that takes a while to work out.
	later []func()
}

// New returns a workspace's log. warn is told when it cannot be written.
func New(workspace *store.Workspace, warn func(string)) *Log {
	return &Log{store: workspace, warn: warn, written: make(chan struct{}), meters: map[meter]store.Usage{}}
}

// OutcomeOf returns the outcome of something that ended with an error, or with none.
func OutcomeOf(err error) string {
	switch {
	case err == nil:
		return apitypes.OutcomeOK
	case tool.AsError(err).Code == tool.Denied, tool.AsError(err).Code == tool.Limited:
		return apitypes.OutcomeDenied
	}
	return apitypes.OutcomeError
}

// Record adds an entry for what a caller began at some time. It must hold no secret.
func (l *Log) Record(caller *tool.Caller, began time.Time, e apitypes.AuditEntry) {
	if l == nil {
		return
	}
	e.Time, e.Caller, e.Face = time.Now(), caller.Name, string(caller.Face)
	micros := e.Time.Sub(began).Microseconds()
	e.Ms, e.Arguments, e.Result = float64(micros)/1000, kept(e.Arguments), kept(e.Result)
	e.Integration, e.Tool, e.Detail = plain(e.Integration, maxName), plain(e.Tool, maxName), plain(e.Detail, maxDetail)

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting.entries == nil {
		l.waiting.entries = make([]apitypes.AuditEntry, 0, l.lastCount+l.lastCount/4)
	}
	if l.waiting.size < maxWaiting {
		l.waiting.entries, l.waiting.size = append(l.waiting.entries, e), l.waiting.size+store.EntrySize(&e)
	} else {
		l.waiting.dropped++
	}
	if e.Action == apitypes.ActionCall {
		used := store.Usage{Calls: 1, Micros: micros}
		if feedsAgent(caller) && e.Path != "" && e.Integration != tool.OutputIntegration {
			used.DirectBytes = int64(e.Bytes)
		}
		l.use(caller, e.Time, store.UsageKey{Integration: e.Integration, Path: e.Path, Outcome: e.Outcome, AtMost: ceiling(micros)}, used)
	}
	l.writeIn(batchTime)
}

// plain makes others' text fit for any database and any terminal.
func plain(text string, length int) string {
	return logbook.Printable(tool.Abridge(text, length))
}

// kept returns a copy of a payload or, of a large one, its start as a string.
func kept(payload rawjson.Value) rawjson.Value {
	if len(payload) > MaxPayload {
		return rawjson.String(string(payload[:MaxPayload]) + "…")
	}
	return payload.Clone()
}

// writeIn makes sure that a write is coming. The lock must be held.
func (l *Log) writeIn(delay time.Duration) {
	if l.timer == nil && !l.closed {
		l.timer = time.AfterFunc(delay, func() {
			if err := l.Flush(); err != nil {
				l.warn(err.Error())
			}
		})
	}
}

// Flush returns once all that was recorded is stored. What cannot be stored waits for another try.
func (l *Log) Flush() error {
	if l == nil {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	b := l.take()
	if b.dropped > 0 {
		b.entries = append(b.entries, apitypes.AuditEntry{
			Time: time.Now(), Action: "gap", Outcome: apitypes.OutcomeError, Detail: fmt.Sprintf("%d entries were lost, since the database did not take them in time", b.dropped),
		})
	}
	if len(b.entries)+len(b.usage) == 0 {
		return nil
	}
	err := l.store.PutAudit(context.Background(), b.entries, b.usage)

	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.waiting.entries, l.waiting.size = append(b.entries, l.waiting.entries...), b.size+l.waiting.size
		for key, used := range b.usage {
			l.waiting.add(key, used)
		}
		l.writeIn(retryTime)
		return fmt.Errorf("the audit log could not be written, and will be tried again: %w", err)
	}
	close(l.written)
	l.written = make(chan struct{})
	return nil
}

func (l *Log) take() batch {
	l.mu.Lock()
	later := l.waiting.later
	l.waiting.later = nil
	l.mu.Unlock()
	for _, count := range later {
		count()
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	b := l.waiting
	l.lastCount = len(b.entries)
	if l.waiting = (batch{later: b.later}); b.later != nil {
		l.writeIn(batchTime)
	}
	return b
}

// Close stores what is left.
func (l *Log) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	if err := l.Flush(); err != nil {
		l.warn(err.Error())
	}
}
