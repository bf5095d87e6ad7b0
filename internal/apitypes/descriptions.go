package apitypes

// RevertRequest chooses the tools whose rewritten descriptions are dropped.
type RevertRequest struct {
	Tools []string `json:"tools,omitempty"`
	All   bool     `json:"all,omitzero"`
}

// RevertReport names the tools that have their original descriptions again.
type RevertReport struct {
	OK       bool     `json:"ok"`
	Reverted []string `json:"reverted"`
}
