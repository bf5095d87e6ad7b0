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

// ledger tracks the requests that are unanswered, and those that must be replayed to a new daemon.
type ledger struct {
	mu   sync.Mutex
	open bool
	// pending is the agent's requests that have no answer yet, by id. An id may be in use twice.
	pending map[string][]mcpwire.Message
	// asked is the daemon's questions that the agent has not answered.
	asked map[string]rawjson.Value
	// setup is the requests that gave a legacy session its state, under keys that sort in the order of replay.
	setup map[string]mcpwire.Message
	// acknowledged is the subscriptions whose acknowledgement the agent has had.
	acknowledged map[string]bool
}

// addRequests records messages that are about to be sent. It reports false if the link has ended.
func (l *ledger) addRequests(messages []mcpwire.Message) bool {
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
			l.pending[mcpwire.Key(m.ID)] = append(l.pending[mcpwire.Key(m.ID)], m)
		}
	}
	l.fromAgentLocked(messages)
	return true
}

func isReplayed(method string) bool {
	return slices.Contains([]string{mcpwire.Initialize, mcpwire.SetLevel, mcpwire.Subscribe, mcpwire.Unsubscribe, mcpwire.Listen}, method)
}

// fromAgent records the agent's answers and cancellations.
func (l *ledger) fromAgent(messages []mcpwire.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fromAgentLocked(messages)
}

func (l *ledger) fromAgentLocked(messages []mcpwire.Message) {
	for _, m := range messages {
		if m.IsResponse() {
			delete(l.asked, mcpwire.Key(m.ID))
		} else if m.Method == mcpwire.Cancelled {
			key := mcpwire.Key(rawjson.Members(m.Params).Get("requestId"))
			delete(l.pending, key)
			delete(l.acknowledged, key)
		}
	}
}

// removeRequests undoes addRequests for messages that could not be sent. It reports false if the link
// has ended, since the agent has then had an error for them.
func (l *ledger) removeRequests(messages []mcpwire.Message) bool {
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
	if waiting := l.pending[key]; len(waiting) > 1 {
		request, l.pending[key] = waiting[0], waiting[1:]
	} else if len(waiting) == 1 {
		request = waiting[0]
		delete(l.pending, key)
		delete(l.acknowledged, key)
	}
	return request
}

// fromDaemon records a line from the daemon, and reports whether to pass it to the agent.
func (l *ledger) fromDaemon(line []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if line[0] != '[' {
		return l.messageFromDaemon(line)
	}
	for _, element := range rawjson.Elements(line) {
		l.messageFromDaemon(element)
	}
	return true
}

func (l *ledger) messageFromDaemon(message rawjson.Value) bool {
	id, member := mcpwire.Peek(message)
	key := mcpwire.Key(id)
	switch {
	case bytes.Equal(id, replayID):
		return false
	case id != nil && member == "method":
		l.asked[key] = bytes.Clone(id)
	case id != nil:
		request := l.take(key)
		if member == "result" {
			l.recordSetup(request)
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

func (l *ledger) recordSetup(request mcpwire.Message) {
	request.ID = replayID
	uri := rawjson.Members(request.Params).Text("uri")
	switch request.Method {
	case mcpwire.Initialize, mcpwire.SetLevel, mcpwire.Subscribe:
		l.setup[request.Method+" "+uri] = request
	case mcpwire.Unsubscribe:
		delete(l.setup, mcpwire.Subscribe+" "+uri)
	}
}

// reopen starts a link, and returns the requests to replay on it.
func (l *ledger) reopen() []mcpwire.Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending, l.asked = map[string][]mcpwire.Message{}, map[string]rawjson.Value{}
		l.setup, l.acknowledged = map[string]mcpwire.Message{}, map[string]bool{}
	}
	l.open = true
	var again []mcpwire.Message
	for _, name := range slices.Sorted(maps.Keys(l.setup)) {
		again = append(again, l.setup[name])
	}
	for _, subscriptions := range l.pending {
		again = append(again, subscriptions...)
	}
	return again
}

// close ends a link. It returns the requests that will get no answer, and the notifications that
// cancel the daemon's questions. Subscriptions stay pending, for the next link.
func (l *ledger) close() (lost []mcpwire.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = false
	for _, id := range l.asked {
		lost = append(lost, mcpwire.Cancel(id, "Toolwell's daemon stopped"))
	}
	clear(l.asked)
	for key, requests := range l.pending {
		if requests[0].Method != mcpwire.Listen {
			lost = append(lost, requests...)
			delete(l.pending, key)
		}
	}
	return lost
}
