package apitypes

// Applied is what came of one document.
type Applied struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Action string `json:"action"`
	// Warning says why an integration that was saved has not been listed.
	Warning string `json:"warning,omitempty"`
}

// What an apply does with a resource.
const (
	Created    = "created"
	Configured = "configured"
	Unchanged  = "unchanged"
)
