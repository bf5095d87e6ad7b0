package apitypes

// RevertRequest chooses the wordings to drop.
type RevertRequest struct {
	Tools []string `json:"tools,omitempty"`
	All   bool     `json:"all,omitzero"`
}

// RevertReport names the tools that have their own descriptions again.
type RevertReport struct {
	OK       bool     `json:"ok"`
	Reverted []string `json:"reverted"`
}
