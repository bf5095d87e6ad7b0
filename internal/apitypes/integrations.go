package apitypes

import (
	"github.com/toolwell/toolwell/internal/tool"
)

// Integration is an integration as its administrator sees it. It holds no credential.
type Integration struct {
	Name    string    `json:"name"`
	Type    tool.Type `json:"type"`
	Target  string    `json:"target"`
	Enabled bool      `json:"enabled"`
	Status  string    `json:"status"`
	Error   string    `json:"error,omitempty"`
	Tools   int       `json:"tools"`
	// Running says whether its process or connection is up just now.
	Running  bool   `json:"running"`
	Protocol string `json:"protocol,omitempty"`
	// Variables are those that it takes from the user's environment.
	Variables []string `json:"variables,omitempty"`
	// Secrets names the stored ones that it uses.
	Secrets []string    `json:"secrets,omitempty"`
	Auth    tool.Scheme `json:"auth,omitempty"`
	// SignedIn is set while it has an OAuth token.
	SignedIn bool `json:"signedIn,omitzero"`
	PerUser  bool `json:"perUser,omitzero"`

	ReadOnly     bool `json:"readOnly"`
	HideNewTools bool `json:"hideNewTools"`
	// Waiting counts the tools that are held for review.
	Waiting int `json:"waiting"`

	// Origins, AuthFlags and Warnings are those of an API; see [tool.Listing].
	Origins   []string `json:"origins,omitempty"`
	AuthFlags []string `json:"authFlags,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// The values of [Integration.Status].
const (
	StatusReady     = "ready"      // the last thing tried with it worked
	StatusFailed    = "failed"     // it crashed, or could not be started or listed
	StatusNeedsAuth = "needs_auth" // the user must sign in to it
)

// IntegrationChange is what can be changed of an integration. What is nil stays.
type IntegrationChange struct {
	Enabled      *bool `json:"enabled,omitzero"`
	ReadOnly     *bool `json:"readOnly,omitzero"`
	HideNewTools *bool `json:"hideNewTools,omitzero"`
}

// Match is the integration that reaches the endpoint of a definition. Its name is empty if none does.
type Match struct {
	Name string `json:"name"`
	// Bytes is what the definitions of its exposed tools would take of an agent's context.
	Bytes int `json:"bytes"`
	// Unhidden are the paths of those of them that the definition hides.
	Unhidden []string `json:"unhidden"`
	// Variables are those that it needs of whoever calls.
	Variables []string `json:"variables"`
}

// Pasted is what a text looks like that somebody wants to add.
type Pasted struct {
	// Kind is "url", "file", "command" or "config". If it is empty, Summary says what is wrong.
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	// Integrations are ready for [Admin.Add]. Only a config makes several.
	Integrations []tool.Integration `json:"integrations"`
	// Name is the one that it gets if none is given.
	Name string `json:"name,omitempty"`
	// Private is set if a URL plainly needs the private network.
	Private  bool     `json:"private,omitzero"`
	Warnings []string `json:"warnings,omitempty"`
}

// AddEvent is one line of the reply to adding an integration: first its name, then what its server
// logs, and last the integration or a failure.
type AddEvent struct {
	Name        string       `json:"name,omitempty"`
	Log         string       `json:"log,omitempty"`
	Integration *Integration `json:"integration,omitzero"`
	Failure     *Failure     `json:"failure,omitzero"`
}

// MatchRequest asks which integrations serve them.
type MatchRequest struct {
	Integrations []tool.Integration `json:"integrations"`
}

// DetectRequest holds what a user pasted in order to add it.
type DetectRequest struct {
	// Text is a URL, a command, the path of a spec, or an MCP client's config.
	Text string `json:"text"`
}
