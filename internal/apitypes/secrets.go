package apitypes

// Secret is all that is ever shown of a secret.
type Secret struct {
	Name string `json:"name"`
	// UsedBy names integrations and providers, and "settings".
	UsedBy []string `json:"usedBy"`
	// Owner and SharedWith are set on a team server.
	Owner      string   `json:"owner,omitempty"`
	SharedWith []string `json:"sharedWith,omitempty"`
}

// MaxSecret is the size limit of a secret's value, in bytes.
const MaxSecret = 64 << 10

// Everyone stands for all of a workspace's users, where a secret is shared.
const Everyone = "*"

// SecretValue is a value on its way in. No route gives one back.
type SecretValue struct {
	Value string `json:"value"`
}

// Sharing names who else may use a secret; "*" is everybody.
type Sharing struct {
	With []string `json:"with"`
}
