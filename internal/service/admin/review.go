package admin

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

// reviewed is the part of a definition that a review is about: what steers an agent, or a verdict.
func reviewed(t *tool.Tool) rawjson.Value {
	var kept rawjson.Object
	definition := t.Definition()
	for _, field := range []string{"title", "description", "inputSchema", "outputSchema", "annotations"} {
		kept = kept.With(field, definition.Get(field))
	}
	return kept.Value()
}

// review returns an integration's notes with the holds that its next state calls for. What a first
// listing offers is approved by adding it.
func review(old *catalog.Integration, next catalog.Parts) tool.Notes {
	notes := tool.Notes{}
	maps.Copy(notes, next.Notes)
	if !next.HideNewTools {
		for name := range notes {
			notes.Edit(name, release)
		}
		return notes
	}
	if old == nil || old.Listing == next.Listing || old.Listing == nil && !slices.ContainsFunc(slices.Collect(maps.Values(notes)), underReview) {
		return notes
	}
	for _, t := range old.Tools {
		notes.Edit(t.Name, func(note *tool.Note) {
			if note.Held == "" {
				note.Approved = reviewed(t.Original)
			}
			note.Held = ""
		})
	}
	for _, t := range catalog.NewIntegration(next, nil, catalog.Owner.Plain, nil).Tools {
		notes.Edit(t.Name, func(note *tool.Note) {
			switch now := reviewed(t.Original); {
			case note.Approved == nil:
				note.Held = tool.HeldNew
			case bytes.Equal(now, note.Approved) || rawjson.Canonical(now) == rawjson.Canonical(note.Approved):
				release(note)
			default:
				note.Held = tool.HeldChanged
			}
		})
	}
	return notes
}

func underReview(note tool.Note) bool { return note.Held != "" || note.Approved != nil }

func release(note *tool.Note) { note.Held, note.Approved = "", nil }

func held(in *catalog.Integration) (tools []*catalog.Tool) {
	for _, t := range in.Tools {
		if t.State.Held != "" {
			tools = append(tools, t)
		}
	}
	return tools
}

// Waiting returns the tools of an integration that are held for review.
func (a *Admin) Waiting(name string) ([]apitypes.HeldTool, error) {
	in, err := a.find(name)
	if err != nil {
		return nil, err
	}
	layOut := func(definition rawjson.Value) string {
		if definition == nil {
			return ""
		}
		return string(rawjson.Indent(definition)) + "\n"
	}
	var all []apitypes.HeldTool
	for _, t := range held(in) {
		difference := udiff.Unified("approved", "now", layOut(in.Notes[t.Name].Approved), layOut(reviewed(t.Original)))
		all = append(all, apitypes.HeldTool{Path: t.Path, Tool: t.Name, Description: t.Original.Description, Held: t.State.Held, Difference: difference})
	}
	return all, nil
}

// Approve releases some of an integration's tools from review or, with no refs, all that wait.
// It returns their paths.
func (a *Admin) Approve(ctx context.Context, name string, refs []string) (approved []string, err error) {
	err = a.decide(ctx, func(d *decisions) error {
		in, err := a.find(name)
		if err != nil {
			return err
		}
		tools := held(in)
		if len(refs) > 0 {
			tools = nil
		}
		for _, ref := range refs {
			t, err := a.findTool(ref)
			if err != nil {
				return err
			} else if t.Integration != in {
				return tool.Errorf(tool.Invalid, "%s is a tool of %s, not of %s", t.Path, t.Integration.Name, name)
			}
			tools = append(tools, t)
		}
		for _, t := range tools {
			d.note(t, release)
			approved = append(approved, t.Path)
		}
		return nil
	})
	return approved, err
}
