package apitypes

import (
	"time"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// AuditEntry is one entry of the audit log.
type AuditEntry struct {
	// ID grows with each entry of a workspace.
	ID     int64     `json:"id"`
	Time   time.Time `json:"time"`
	Caller string    `json:"caller"`
	// Face is the way by which the caller came, such as "cli", "api" or "execute".
	Face string `json:"face"`
	// Action is "call", or the name of a change such as "add".
	Action      string  `json:"action"`
	Integration string  `json:"integration"`
	Tool        string  `json:"tool"`
	Path        string  `json:"path,omitempty"`
	Outcome     string  `json:"outcome"`
	Detail      string  `json:"detail,omitempty"`
	Ms          float64 `json:"ms"`
	Bytes       int     `json:"bytes"`

	// Arguments and Result are kept only if the setting audit-payloads is on.
	Arguments rawjson.Value `json:"arguments,omitzero"`
	Result    rawjson.Value `json:"result,omitzero"`
}

// Stats sums up the usage of a workspace. Each list of groups has the busiest first.
type Stats struct {
	Since time.Time `json:"since"`
	Usage
	Integrations []UsageGroup `json:"integrations"`
	Tools        []UsageGroup `json:"tools"`
	Callers      []UsageGroup `json:"callers"`
	LLMClients   []UsageGroup `json:"llmClients"`
	// StepSeconds is the length of each step of Timeline, which has the oldest step first.
	StepSeconds int         `json:"stepSeconds"`
	Timeline    []UsageStep `json:"timeline"`
}

// UsageGroup is the usage of one integration, tool, caller or LLMClient.
type UsageGroup struct {
	Name string `json:"name"`
	Usage
}

// UsageStep is the usage during one step of a timeline.
type UsageStep struct {
	Time time.Time `json:"time"`
	Usage
}

// Usage counts calls, including the calls that failed or were denied.
type Usage struct {
	Calls   int64        `json:"calls"`
	Errors  int64        `json:"errors"`
	Denied  int64        `json:"denied"`
	Latency Latency      `json:"latency"`
	Context ContextUsage `json:"context,omitzero"`
	Chat    ChatUsage    `json:"chat,omitzero"`
}

// Latency holds percentiles of the time of the calls that were not denied, in milliseconds.
type Latency struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
}

// ContextUsage compares what agents got with what they would have got by connecting directly.
type ContextUsage struct {
	DirectBytes          int64 `json:"directBytes"`
	SentBytes            int64 `json:"sentBytes"`
	SavedBytes           int64 `json:"savedBytes"`
	EstimatedTokensSaved int64 `json:"estimatedTokensSaved"`
}

// ChatUsage is the use of models through the chat endpoint, as their providers reported it.
type ChatUsage struct {
	Completions  int64 `json:"completions"`
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
}

// ActionCall is the action of a call. Any other action is a change of configuration.
const ActionCall = "call"

// The values of [AuditEntry.Outcome].
const (
	OutcomeOK     = "ok"
	OutcomeError  = "error"
	OutcomeDenied = "denied"
)
