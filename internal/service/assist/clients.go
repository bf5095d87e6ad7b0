package assist

import (
	"cmp"
	"maps"
	"slices"

	"github.com/toolwell/toolwell/internal/format/manifest"
	"github.com/toolwell/toolwell/internal/guard/policy"
	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/tool"
)

// LLMClients returns the LLMClients that a caller may use, by name.
func (a *Assistant) LLMClients(caller *tool.Caller) []llm.Client {
	return slices.SortedFunc(maps.Values(a.usableBy(caller)), func(a, b llm.Client) int { return cmp.Compare(a.Name, b.Name) })
}

// LLMClient finds an LLMClient that a caller may use.
func (a *Assistant) LLMClient(caller *tool.Caller, name string) (llm.Client, error) {
	usable := a.usableBy(caller)
	for _, spelling := range []string{name, manifest.SnakeCase(name)} {
		if client, known := usable[spelling]; known {
			return client, nil
		}
	}
	return llm.Client{}, tool.NoSuch("LLMClient", name, search.Nearest(name, maps.Keys(usable), 3), "the model names one, and `toolwell get llmclients` shows them all")
}

func (a *Assistant) usableBy(caller *tool.Caller) map[string]llm.Client {
	usable := maps.Clone(a.Live.Load().LLMClients)
	maps.DeleteFunc(usable, func(_ string, client llm.Client) bool { return !policy.MayPrompt(caller, client.Integrations) })
	return usable
}
