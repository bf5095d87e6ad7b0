package code

import (
	"slices"
	"strings"
	"sync"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// lastHeaders keeps the response headers of the last tools that a snippet called, so that an agent
// that did not look still learns of a next page.
type lastHeaders struct {
	mu    sync.Mutex
	paths rawjson.Object
}

func (l *lastHeaders) note(path string, result tool.Result) {
	const kept = 3
	// Rate limits come with every response, and are worth the agent's context only when the call has failed.
	headers := slices.DeleteFunc(rawjson.Members(result.Headers()), func(header rawjson.Member) bool {
		return !result.IsError() && strings.Contains(strings.ReplaceAll(header.Name, "-", ""), "ratelimit")
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paths = l.paths.Without(path).With(path, headers.ValueOrNil())
	l.paths = l.paths[max(0, len(l.paths)-kept):]
}

func (l *lastHeaders) byPath() rawjson.Value {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.paths.ValueOrNil()
}
