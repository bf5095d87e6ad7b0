package tool

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// DefaultWorkspace is the only workspace of a personal install.
const DefaultWorkspace = "default"

// Face is a way into the gateway.
type Face string

// The faces.
const (
	FaceCLI         Face = "cli"
	FaceAPI         Face = "api"
	FaceUI          Face = "ui"
	FaceExecute     Face = "execute"
	FaceDiscover    Face = "discover"
	FaceAll         Face = "all"
	FaceTransparent Face = "transparent"
	FaceChat        Face = "chat"
)

// Caller is who asks, and from where.
type Caller struct {
	Name string
	Face Face
	// Only, if set, is the one integration that this caller may see.
	Only string
	// ReadOnly keeps it to the tools that are declared as reads.
	ReadOnly bool
	// Scope, unless nil, names the only integrations that its token or its LLMClient may reach.
	Scope []string
	// LLMClient names the one whose model makes the call, if any does.
	LLMClient string

	// Member is set for one who may find and call, and Operator for one who owns every secret.
	Member, Operator bool
	// Token tells the tokens of one user apart.
	Token string
	// Spend, if set, counts a call against its token's limits, or says which one is reached.
	Spend func(context.Context) error

	// Env and Dir are those of the process that the user ran. Over HTTP there are none.
	Env map[string]string
	Dir string
	// OutputLimit overrides the workspace's setting.
	OutputLimit *int

	// Client tells agents apart for an integration that runs one process for each.
	Client string
	// Gone is closed when that agent disconnects. It is nil for one that keeps no connection.
	Gone <-chan struct{}
}

// ProcessCaller describes a process that the user ran. Commands in one folder count as one client.
func ProcessCaller(name, dir string, environ []string) (*Caller, error) {
	caller := &Caller{Name: name, Face: FaceCLI, Operator: true, Dir: dir, Client: "in " + dir, Env: make(map[string]string, len(environ))}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		caller.Env[name] = value
	}
	if text := caller.Env["TOOLWELL_OUTPUT_LIMIT"]; text != "" {
		limit, err := ParseOutputLimit(text)
		if err != nil {
			return nil, Errorf(Invalid, "TOOLWELL_OUTPUT_LIMIT: %v", err)
		}
		caller.OutputLimit = &limit
	}
	return caller, nil
}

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

// ParseOutputLimit checks a number of characters.
func ParseOutputLimit(text string) (int, error) {
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 0 {
		return 0, Errorf(Invalid, "%q is not an output limit: give a number of characters, or 0 for none", text)
	}
	return limit, nil
}
