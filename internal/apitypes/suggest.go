package apitypes

import "github.com/toolwell/toolwell/internal/rawjson"

// Suggestion holds the tools that may serve a request and, if a model is set, a draft of the call.
type Suggestion struct {
	Request    string      `json:"request"`
	Candidates []Candidate `json:"candidates"`
	Proposal   *Draft      `json:"proposal,omitzero"`
	// FollowUps are further calls that the model asked for.
	FollowUps []Draft `json:"followUps"`
	// Runnable is always false: the caller must check a draft, and make the call itself.
	Runnable     bool     `json:"runnable"`
	RunBlockedBy string   `json:"runBlockedBy"`
	Notes        []string `json:"notes"`
}

// Candidate is a tool that may serve the request.
type Candidate struct {
	Path        string        `json:"path"`
	Server      string        `json:"server"`
	Tool        string        `json:"tool"`
	Description string        `json:"description"`
	InputSchema rawjson.Value `json:"inputSchema,omitzero"`
	// Signature replaces InputSchema if that does not fit in the reply.
	Signature   string        `json:"signature,omitempty"`
	Annotations rawjson.Value `json:"annotations,omitzero"`
}

// Draft is a call that a model proposes. It names a candidate and fits that tool's schema; nothing else is checked.
type Draft struct {
	Path      string        `json:"path"`
	Server    string        `json:"server"`
	Tool      string        `json:"tool"`
	Arguments rawjson.Value `json:"arguments"`
	// Confidence is always null, since model APIs give none. So no draft is withheld for low confidence.
	Confidence *float64 `json:"confidence"`
	Withheld   bool     `json:"withheld"`
	// Ungrounded names the arguments whose values are not in the request.
	Ungrounded []string `json:"ungrounded"`
	ReadOnly   bool     `json:"readOnly"`
	Reasoning  string   `json:"reasoning,omitempty"`
}

// SuggestRequest says, in plain words, what a tool is needed for.
type SuggestRequest struct {
	Request string `json:"request"`
	Limit   int    `json:"limit,omitzero"`
}
