package tool

import (
	"context"
	"time"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// Agent is the way back to the maker of a request while it runs. Any of its functions may be nil.
type Agent struct {
	// ID is equal for two requests only if they are known to come from one agent.
	ID           string
	Capabilities rawjson.Object
	LogLevel     string

	// Progress and Notify pass notifications on, and do not block.
	Progress func(params rawjson.Object)
	Notify   func(method string, params rawjson.Object)
	// Ask puts a server's question, such as "elicitation/create", to the agent, and waits.
	// It may be called from several goroutines.
	Ask func(ctx context.Context, method string, params rawjson.Value) (rawjson.Value, error)
	// Repeats is set if the agent takes an "input_required" result and repeats the request itself.
	Repeats bool
}

// Request is one MCP request on its way to an upstream, in that upstream's own names.
type Request struct {
	Method string
	// Params is free of the keys of _meta that belong to one hop.
	Params rawjson.Object
	// Tool is set for a call of a tool.
	Tool  *Tool
	Agent Agent
	// Timeout bounds the wait for the upstream. Time that the agent takes to answer it is not counted.
	Timeout time.Duration
}

// Source is an open upstream. It is safe for concurrent use, and knows nothing of policy.
type Source interface {
	List(ctx context.Context) (*Listing, error)
	// Call sends a request once. It is only asked for what its listing offers.
	Call(ctx context.Context, request Request) (Result, error)
	// Close returns when all that the source started has ended.
	Close()
}

// Watcher is a [Source] whose resources can be subscribed to.
type Watcher interface {
	// Watch returns once the subscription stands. It lasts until ctx or the source ends.
	// The function must not block.
	Watch(ctx context.Context, uri string, updated func(params rawjson.Object)) error
}

// RootsUser is a [Source] that can be told that its agent's roots have changed.
type RootsUser interface{ RootsChanged() }

// Events is how a [Source] reports what happens outside a call. None of them may block for long.
type Events struct {
	Log     func(line string)
	Changed func(Lists)
	// Ended says that the source takes no more calls. The cause is nil if nothing is wrong with
	// the upstream, as when a session has expired.
	Ended func(cause error)
}
