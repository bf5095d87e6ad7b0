package finder

import (
	"cmp"
	"context"
	"fmt"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/search/embed"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	defaultHits = 10
	maxHits     = 100
)

// Search ranks the tools that a caller may reach.
func (f *Finder) Search(ctx context.Context, caller *tool.Caller, query apitypes.SearchQuery) apitypes.SearchResult {
	if err := caller.Check(); err != nil {
		return apitypes.SearchResult{Notes: []string{err.Error()}}
	}
	var found apitypes.SearchResult
	scope := func() []*catalog.Integration {
		if query.Prefix == "" {
			return f.live.Load().VisibleTo(caller)
		}
		in, err := f.integration(caller, query.Prefix)
		if err != nil {
			found.Notes = []string{err.Error()}
			return nil
		}
		return []*catalog.Integration{in}
	}
	found.Notes = f.listUnlisted(ctx, caller, scope(), searchWait)
	tools, total, warning := f.rank(ctx, caller, scope(), query.Query, min(cmp.Or(max(query.Limit, 0), defaultHits), maxHits))
	found.Total = total
	if warning != "" {
		found.Notes = append(found.Notes, warning)
	}
	addHits(&found, tools, f.linesOf, overhead(query, tools))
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

// rank returns the best hits. It warns if the settings ask for embeddings and it had to rank without them.
func (f *Finder) rank(ctx context.Context, caller *tool.Caller, integrations []*catalog.Integration, query string, limit int) (_ []*catalog.Tool, total int, warning string) {
	shards, collections := make([]*search.Shard, len(integrations)), make([]embed.Collection, len(integrations))
	for i, in := range integrations {
		shards[i], collections[i] = in.Index(), f.collectionOf(caller, in)
	}
	similarity, warning := f.embedder.Similarity(ctx, collections, query)
	hits, total := search.Hybrid(shards, query, similarity, func(h search.Hit) bool { return exposed(caller, integrations[h.Shard].Tools[h.Doc]) }, limit)
	tools := make([]*catalog.Tool, len(hits))
	for i, h := range hits {
		tools[i] = integrations[h.Shard].Tools[h.Doc]
	}
	return tools, total, warning
}

func (f *Finder) collectionOf(caller *tool.Caller, in *catalog.Integration) embed.Collection {
	return embed.Collection{
		Key: in, Size: len(in.Tools),
		Text: func(i int) string {
			t := in.Tools[i]
			return fmt.Sprintf("%s %s: %s", in.Name, t.Name, cmp.Or(t.Description, t.Title))
		},
		Allowed: func(i int) bool {
			now := f.live.Load().Tool(in.Tools[i].Path)
			return now != nil && exposed(caller, now)
		},
		Outdated: func() bool { return f.live.Load().Integration(in.Name) != in },
	}
}
