package llm

import "github.com/toolwell/toolwell/internal/tool"

// The JSON form of these types is stored: add fields, but never rename one.

// OpenAI names the provider that is there without a manifest.
const OpenAI = "openai"

// Client is the resource LLMClient: a model with the tools of some integrations.
type Client struct {
	tool.Metadata
	tool.Stamp
	Defaults
	Integrations []string `json:"integrations"`
	// ToolMode is [tool.ModeAll] or [tool.ModeExecute].
	ToolMode  tool.Mode `json:"toolMode"`
	MaxRounds int       `json:"maxRounds"`
}

// Defaults is the model of an LLMClient, with what a request to it has unless it says otherwise.
type Defaults struct {
	Provider    string   `json:"provider,omitempty"`
	Model       string   `json:"defaultModel,omitempty"`
	Temperature *float64 `json:"defaultTemperature,omitzero"`
	MaxTokens   *int     `json:"defaultMaxTokens,omitzero"`
	System      string   `json:"defaultSystemRole,omitempty"`
}

// Provider is an OpenAI-compatible API.
type Provider struct {
	tool.Metadata
	tool.Stamp
	URL string `json:"url"`
	// Secret names the stored secret that holds its key, if it needs one.
	Secret string     `json:"secret,omitempty"`
	Reach  tool.Reach `json:"reach,omitempty"`
}

// Model is a model behind an OpenAI-compatible API. There is none while URL is empty.
type Model struct {
	URL  string `json:"url"`
	Name string `json:"name"`
	// Secret names the stored secret that holds the API's key, if it needs one.
	Secret string `json:"secret"`
	// Owner, on a team server, is who last said where that goes.
	Owner string `json:"owner,omitempty"`
}
