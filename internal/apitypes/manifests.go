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
	Deleted    = "deleted"
)

// ApplyRequest are files to apply.
type ApplyRequest struct {
	Files  []ManifestFile `json:"files"`
	DryRun bool           `json:"dryRun,omitzero"`
}

// ManifestFile is the text of a manifest.
type ManifestFile struct {
	// Name is for messages. Relative paths in the file start from Dir.
	Name string `json:"name"`
	Dir  string `json:"dir,omitempty"`
	Text string `json:"text"`
}
