package gateway

import (
	"context"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

func qualify(caller *tool.Caller, ref string) string {
	if caller.Only != "" {
		return caller.Only + "/" + ref
	}
	return ref
}

// resolve finds a tool that the caller may reach, or says why there is none.
func (g *Gateway) resolve(ctx context.Context, caller *tool.Caller, ref string) (*catalog.Tool, error) {
	qualified := qualify(caller, ref)
	t := g.live.Load().Tool(qualified)
	if t == nil {
		var err error
		if t, err = g.resolveUnlisted(ctx, caller, qualified); err != nil {
			return nil, err
		}
	}
	if t == nil {
		return nil, g.unknownTool(caller, ref)
	}
	if verdict := t.Verdict(caller); !verdict.Exposed {
		return nil, verdict.Refusal(t.Path)
	}
	return t, nil
}

// resolveUnlisted looks for a tool in the integrations that may hold it without the catalog knowing.
func (g *Gateway) resolveUnlisted(ctx context.Context, caller *tool.Caller, ref string) (t *catalog.Tool, err error) {
	for _, in := range visible(g.live.Load(), caller) {
		if !strings.HasPrefix(ref, in.Name+"/") && !strings.HasPrefix(ref, catalog.Prefix(in.Name)) {
			continue
		}
		if in.Listing != nil {
			g.pool.CatchUp(ctx, in, caller)
		} else if failure := g.pool.Start(ctx, in, caller, tool.Agent{}); failure != nil {
			err = failure
		}
		if t = g.live.Load().Tool(ref); t != nil {
			return t, nil
		}
	}
	return nil, err
}

func (g *Gateway) unknownTool(caller *tool.Caller, ref string) error {
	snapshot := g.live.Load()
	nearest := search.Nearest(ref, func(yield func(string) bool) {
		for _, in := range visible(snapshot, caller) {
			for _, t := range in.Tools {
				name := t.Path
				if caller.Only != "" {
					name = t.Name
				}
				if exposed(caller, t) && !yield(name) {
					return
				}
			}
		}
	}, 3)
	return tool.NoSuch("tool", ref, nearest, "search for what you want done")
}

func exposed(caller *tool.Caller, t *catalog.Tool) bool { return t.Verdict(caller).Exposed }

// visible returns the integrations that a caller may reach, by priority.
func visible(snapshot *catalog.Snapshot, caller *tool.Caller) []*catalog.Integration {
	var all []*catalog.Integration
	for _, in := range snapshot.Integrations {
		if in.Verdict(caller).Exposed {
			all = append(all, in)
		}
	}
	return all
}

// integration finds an integration that the caller may reach, or says why there is none.
func (g *Gateway) integration(caller *tool.Caller, name string) (*catalog.Integration, error) {
	snapshot := g.live.Load()
	in := snapshot.Integration(name)
	if in == nil {
		var names []string
		for _, other := range visible(snapshot, caller) {
			if prefix := catalog.Prefix(other.Name); name == prefix || name+"_" == prefix {
				return other, nil
			}
			names = append(names, other.Name)
		}
		return nil, tool.NoSuch("integration", name, search.Nearest(name, slices.Values(names), 3), tool.Abridge("there are: "+strings.Join(names, ", "), 500))
	}
	if verdict := in.Verdict(caller); !verdict.Exposed {
		return nil, verdict.Refusal("the tools of " + name)
	}
	return in, nil
}
