package relay

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
)

// replayID is the id of requests that are sent again for a new daemon. Their answers are dropped.
var replayID = rawjson.String("toolwell-replay")

// ledger knows what the daemon owes the agent, and what a new daemon must be told.
type ledger struct {
	mu   sync.Mutex
	open bool
	// owed is the agent's requests that have no answer yet, by id. An id may be in use twice.
	owed map[string][]mcpwire.Message
	// asked is the daemon's questions that the agent has not answered.
	asked map[string]rawjson.Value
	// setup is the requests that gave a legacy session its state, each under a name that sorts them.
	setup map[string]mcpwire.Message
	// acknowledged is the subscriptions whose acknowledgement the agent has had.
	acknowledged map[string]bool
}

// enter records messages that are about to be sent. It reports false if the link has ended.
func (l *ledger) enter(messages []mcpwire.Message) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.open {
		return false
	}
	for _, m := range messages {
		if m.IsRequest() {
			if !isReplayed(m.Method) {
				m.Params = nil
			}
			l.owed[mcpwire.Key(m.ID)] = append(l.owed[mcpwire.Key(m.ID)], m)
		}
	}
	l.noteLocked(messages)
	return true
}

func isReplayed(method string) bool {
	return slices.Contains([]string{mcpwire.Initialize, mcpwire.SetLevel, mcpwire.Subscribe, mcpwire.Unsubscribe, mcpwire.Listen}, method)
}

// note takes account of the agent's answers and cancellations.
func (l *ledger) note(messages []mcpwire.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noteLocked(messages)
}

func (l *ledger) noteLocked(messages []mcpwire.Message) {
	for _, m := range messages {
		if m.IsResponse() {
			delete(l.asked, mcpwire.Key(m.ID))
		} else if m.Method == mcpwire.Cancelled {
			key := mcpwire.Key(rawjson.Members(m.Params).Get("requestId"))
			delete(l.owed, key)
			delete(l.acknowledged, key)
		}
	}
}

// withdraw undoes enter for messages that could not be sent. It reports false if the end of the
// link has answered them already.
func (l *ledger) withdraw(messages []mcpwire.Message) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range messages {
		if l.open && m.IsRequest() {
			l.take(mcpwire.Key(m.ID))
		}
	}
	return l.open
}

func (l *ledger) take(key string) (request mcpwire.Message) {
	if waiting := l.owed[key]; len(waiting) > 1 {
		request, l.owed[key] = waiting[0], waiting[1:]
	} else if len(waiting) == 1 {
		request = waiting[0]
		delete(l.owed, key)
		delete(l.acknowledged, key)
	}
	return request
}

// settle takes account of a line from the daemon, and reports whether the agent is to get it.
func (l *ledger) settle(line []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if line[0] != '[' {
		return l.settleOne(line)
	}
	for _, element := range rawjson.Elements(line) {
		l.settleOne(element)
	}
	return true
}

func (l *ledger) settleOne(message rawjson.Value) bool {
	id, member := mcpwire.Peek(message)
	key := mcpwire.Key(id)
	switch {
	case bytes.Equal(id, replayID):
		return false
	case id != nil && member == "method":
		l.asked[key] = bytes.Clone(id)
	case id != nil:
		if request := l.take(key); member == "result" {
			l.remember(request)
		}
	default:
		fields := rawjson.Members(message)
		if method := fields.Text("method"); method == mcpwire.Cancelled {
			delete(l.asked, mcpwire.Key(fields.Object("params").Get("requestId")))
		} else if method == mcpwire.Acknowledged {
			key = mcpwire.Key(fields.Object("params").Object("_meta").Get(mcpwire.MetaSubscription))
			again := l.acknowledged[key]
			l.acknowledged[key] = true
			return !again
		}
	}
	return true
}

func (l *ledger) remember(request mcpwire.Message) {
	request.ID = replayID
	switch uri := rawjson.Members(request.Params).Text("uri"); request.Method {
	case mcpwire.Initialize, mcpwire.SetLevel, mcpwire.Subscribe:
		l.setup[request.Method+" "+uri] = request
	case mcpwire.Unsubscribe:
		delete(l.setup, mcpwire.Subscribe+" "+uri)
	}
}

// reopen starts a link, and returns what its daemon must be told first.
func (l *ledger) reopen() []mcpwire.Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owed == nil {
		l.owed, l.asked = map[string][]mcpwire.Message{}, map[string]rawjson.Value{}
		l.setup, l.acknowledged = map[string]mcpwire.Message{}, map[string]bool{}
	}
	l.open = true
	var again []mcpwire.Message
	for _, name := range slices.Sorted(maps.Keys(l.setup)) {
		again = append(again, l.setup[name])
	}
	for _, subscriptions := range l.owed {
		again = append(again, subscriptions...)
	}
	return again
}

// close ends a link. It returns the requests that will get no answer, and the notifications that
// withdraw its questions. Subscriptions stay owed, for the next link.
func (l *ledger) close() (lost []mcpwire.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = false
	for _, id := range l.asked {
		lost = append(lost, mcpwire.Cancel(id, "Toolwell's daemon stopped"))
	}
	clear(l.asked)
	for key, requests := range l.owed {
		if requests[0].Method != mcpwire.Listen {
			lost = append(lost, requests...)
			delete(l.owed, key)
		}
	}
	return lost
}
