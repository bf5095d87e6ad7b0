package mcp

import (
	"sync"
	"time"
)

const (
	maxSessions = 1024
	// sessionIdle is how long a session lasts with no request or stream open, since many agents leave
	// without saying so.
	sessionIdle = time.Hour
)

// sessionTable holds the sessions of legacy agents over HTTP.
type sessionTable struct {
	mu      sync.Mutex
	entries map[string]*sessionEntry
}

type sessionEntry struct {
	*session
	users    int
	lastUsed time.Time
	expiry   *time.Timer
}

// add registers a session, marked as in use. If the table is full, it ends the session that has been idle
// longest, or returns nil if no session is idle.
func (t *sessionTable) add(s *session) *session {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.entries) >= maxSessions {
		var oldest *sessionEntry
		for _, entry := range t.entries {
			if entry.users == 0 && (oldest == nil || entry.lastUsed.Before(oldest.lastUsed)) {
				oldest = entry
			}
		}
		if oldest == nil {
			s.end()
			return nil
		}
		t.drop(oldest.session)
	}
	if t.entries == nil {
		t.entries = map[string]*sessionEntry{}
	}
	entry := &sessionEntry{session: s, users: 1}
	entry.expiry = time.AfterFunc(sessionIdle, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if entry.users == 0 {
			t.drop(s)
		}
	})
	t.entries[s.id] = entry
	return s
}

// use finds the session that a request names, which must have been opened by the same user and token, on the
// same endpoint. An empty id counts as known, and has no session.
func (t *sessionTable) use(id string, view View) (_ *session, known bool) {
	if id == "" {
		return nil, true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	entry := t.entries[id]
	if entry == nil || entry.view.Caller.Name != view.Caller.Name || entry.view.Caller.Token != view.Caller.Token || entry.view.Caller.Only != view.Caller.Only {
		return nil, false
	}
	entry.users++
	entry.token.renew(view.Caller.Principal)
	return entry.session, true
}

func (t *sessionTable) release(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entry := t.entries[s.id]; entry != nil {
		entry.users--
		entry.lastUsed = time.Now()
		entry.expiry.Reset(sessionIdle)
	}
}

func (t *sessionTable) remove(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drop(s)
}

func (t *sessionTable) drop(s *session) {
	if entry := t.entries[s.id]; entry != nil {
		entry.expiry.Stop()
		delete(t.entries, s.id)
	}
	s.end()
}
