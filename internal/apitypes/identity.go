package apitypes

import (
	"time"

	"github.com/toolwell/toolwell/internal/tool"
)

// User is somebody in a workspace of a team server. Its JSON form is stored: add fields, but never rename one.
type User struct {
	Name  string    `json:"name"`
	Role  tool.Role `json:"role"`
	Added time.Time `json:"added"`
}

// UserToken is what is known of a user's token. Its JSON form is stored, under the token's hash: add
// fields, but never rename one.
type UserToken struct {
	ID      string    `json:"id"`
	User    string    `json:"user"`
	Label   string    `json:"label,omitempty"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
	// A token that is ReadOnly or limited to some Integrations can only find and call, whoever's it is.
	ReadOnly     bool     `json:"readOnly,omitzero"`
	Integrations []string `json:"integrations,omitempty"`
	// RateLimit and DailyBudget count calls in a minute and in a day. Zero is no limit.
	RateLimit   int `json:"rateLimit,omitzero"`
	DailyBudget int `json:"dailyBudget,omitzero"`
}

// Workspace is one as it is listed.
type Workspace struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
}

// Token holds a token that opens the port.
type Token struct {
	Token string `json:"token"`
}

// NewToken is a token with its text, which is never given again.
type NewToken struct {
	UserToken
	Token string `json:"token"`
}
