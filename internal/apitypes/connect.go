package apitypes

// Connections says how each client is connected.
type Connections struct {
	Clients []Connection `json:"clients"`
	// Token is the call-only one, which a snippet may hold.
	Token string `json:"token"`
}

// Connection is a client with its snippet.
type Connection struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Format string `json:"format"`
	// File is the user's config file that the snippet goes into, if there is one.
	File string `json:"file,omitempty"`
	// Then says what to do once the snippet is in place.
	Then    string `json:"then"`
	Snippet string `json:"snippet"`
}
