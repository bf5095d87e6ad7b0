package apitypes

import "github.com/toolwell/toolwell/internal/rawjson"

// Suggestion is the tools that may serve a request and, if there is a model to ask, a draft of the call.
type Suggestion struct {
	Request    string      `json:"request"`
	Candidates []Candidate `json:"candidates"`
	Proposal   *Draft      `json:"proposal,omitzero"`
	// FollowUps are further calls that the model asked for.
	FollowUps []Draft `json:"followUps"`
	// Runnable is never true: a draft is for its reader to check, and to call.
	Runnable     bool     `json:"runnable"`
	RunBlockedBy string   `json:"runBlockedBy"`
	Notes        []string `json:"notes"`
}

// Candidate is a tool that may fit.
type Candidate struct {
	Path        string        `json:"path"`
	Server      string        `json:"server"`
	Tool        string        `json:"tool"`
	Description string        `json:"description"`
	InputSchema rawjson.Value `json:"inputSchema,omitzero"`
	// Signature stands in for a schema that there is no room for.
	Signature   string        `json:"signature,omitempty"`
	Annotations rawjson.Value `json:"annotations,omitzero"`
}

// Draft is a call that a model proposes. It names a candidate and fits its schema, and no more is known.
type Draft struct {
	Path      string        `json:"path"`
	Server    string        `json:"server"`
	Tool      string        `json:"tool"`
	Arguments rawjson.Value `json:"arguments"`
	// Confidence is always null, since these APIs give none; so no draft is withheld for too little.
	Confidence *float64 `json:"confidence"`
	Withheld   bool     `json:"withheld"`
	// Ungrounded names the arguments that hold something that the request does not say.
	Ungrounded []string `json:"ungrounded"`
	ReadOnly   bool     `json:"readOnly"`
	Reasoning  string   `json:"reasoning,omitempty"`
}

// SuggestRequest asks which tools would do something.
type SuggestRequest struct {
	Request string `json:"request"`
	Limit   int    `json:"limit,omitzero"`
}
