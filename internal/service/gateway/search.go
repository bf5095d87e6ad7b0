package gateway

import (
	"cmp"
	"context"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	defaultHits = 10
	maxHits     = 100
)

// Search ranks the tools that a caller may reach.
func (g *Gateway) Search(ctx context.Context, caller *tool.Caller, query apitypes.SearchQuery) apitypes.SearchResult {
	var found apitypes.SearchResult
	scope := func() []*catalog.Integration {
		if query.Prefix == "" {
			return visible(g.live.Load(), caller)
		}
		in, err := g.integration(caller, query.Prefix)
		if err != nil {
			found.Notes = []string{err.Error()}
			return nil
		}
		return []*catalog.Integration{in}
	}
	found.Notes = g.listUnlisted(ctx, caller, scope(), searchPatience)
	tools, total, warning := g.rank(ctx, caller, scope(), query.Query, min(cmp.Or(max(query.Limit, 0), defaultHits), maxHits))
	if found.Total = total; warning != "" {
		found.Notes = append(found.Notes, warning)
	}
	fill(&found, tools, g.linesOf, overhead(query, tools))
	return found
}

func overhead(q apitypes.SearchQuery, hits []*catalog.Tool) (size int) {
	counted := map[*catalog.Integration]bool{}
	for _, t := range hits {
		if q.Overhead != nil && !counted[t.Integration] {
			size, counted[t.Integration] = size+q.Overhead(t.Integration.Name), true
		}
	}
	return size
}

// rank warns if it had to do without embeddings that the settings call for.
func (g *Gateway) rank(ctx context.Context, caller *tool.Caller, integrations []*catalog.Integration, query string, limit int) (_ []*catalog.Tool, total int, warning string) {
	similarity, warning := g.embedder.similarity(ctx, g.live, caller, integrations, query)
	shards := make([]*search.Shard, len(integrations))
	for i, in := range integrations {
		shards[i] = in.Index()
	}
	hits, total := search.Hybrid(shards, query, similarity, func(h search.Hit) bool { return exposed(caller, integrations[h.Shard].Tools[h.Doc]) }, limit)
	tools := make([]*catalog.Tool, len(hits))
	for i, h := range hits {
		tools[i] = integrations[h.Shard].Tools[h.Doc]
	}
	return tools, total, warning
}
