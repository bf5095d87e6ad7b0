package apitypes

import "time"

// Login is a sign-in that has begun.
type Login struct {
	// Done is set if no user was needed, as with client credentials. The rest is then empty.
	Done bool `json:"done"`
	// URL is the page for the user to open. State names the sign-in, and comes back from that page.
	URL         string    `json:"url,omitempty"`
	State       string    `json:"state,omitempty"`
	RedirectURI string    `json:"redirectUri,omitempty"`
	ExpiresAt   time.Time `json:"expiresAt,omitzero"`
	// ClientID is set if the app is the user's own, which must then allow RedirectURI.
	ClientID string `json:"clientId,omitempty"`
}

// LoginRedirect is the address that a browser was sent to, when it could not reach the daemon there.
type LoginRedirect struct {
	URL string `json:"url"`
}
