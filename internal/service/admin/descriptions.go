package admin

import (
	"context"
	"slices"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/payload/wording"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

// Descriptions reviews and saves the user's wordings of tools.
type Descriptions struct{ base }

// rewordable is the tools that agents can reach. A hidden tool is not shown to the agent that writes the
// descriptions.
type rewordable struct {
	base   base
	all    []*wording.Tool
	byPath map[string]*wording.Tool
}

func (d *Descriptions) rewordable(caller *tool.Caller) rewordable {
	r := rewordable{base: d.base, byPath: map[string]*wording.Tool{}}
	for _, in := range d.snapshot().Integrations {
		for _, t := range in.Tools {
			if t.Verdict(caller).Exposed {
				r.byPath[t.Path] = &wording.Tool{Tool: *t.Original, Server: in.Name, Saved: in.Notes[t.Name].Wording}
				r.all = append(r.all, r.byPath[t.Path])
			}
		}
	}
	return r
}

func (r rewordable) find(ref string) (*wording.Tool, error) {
	t, err := r.base.findTool(ref)
	if err != nil {
		return nil, err
	}
	if r.byPath[t.Path] == nil {
		return nil, tool.Errorf(tool.Denied, "%s is hidden from agents, so it is not reworded; `toolwell tools --hidden` says why", t.Path)
	}
	return r.byPath[t.Path], nil
}

// Next returns the tools whose descriptions most need work.
func (d *Descriptions) Next(caller *tool.Caller, query wording.Query) (wording.Batch, error) {
	if query.Limit < 0 || query.Offset < 0 {
		return wording.Batch{}, tool.Errorf(tool.Invalid, "limit and offset must be 0 or more")
	}
	r := d.rewordable(caller)
	chosen := slices.Clone(r.all)
	if query.Tool != "" {
		t, err := r.find(query.Tool)
		if err != nil {
			return wording.Batch{}, err
		}
		chosen, query.All = []*wording.Tool{t}, true
	}
	if query.Server != "" {
		if _, err := d.find(query.Server); err != nil {
			return wording.Batch{}, err
		}
		chosen = slices.DeleteFunc(chosen, func(t *wording.Tool) bool { return t.Server != query.Server })
	}
	return wording.Next(r.all, chosen, query), nil
}

// Review judges proposals, and saves nothing.
func (d *Descriptions) Review(caller *tool.Caller, proposals wording.Proposals) (wording.Report, error) {
	r := d.rewordable(caller)
	return wording.Review(r.all, r.find, proposals)
}

// Apply saves the proposals that pass review. If a tool changes meanwhile, its wording is stale at once.
func (d *Descriptions) Apply(ctx context.Context, caller *tool.Caller, proposals wording.Proposals) (wording.Report, error) {
	report, err := d.Review(caller, proposals)
	if err != nil {
		return report, err
	}
	return report, d.editPolicy(ctx, func(edits *policyEdit) error {
		for reviewed, accepted := range report.Wordings() {
			t, err := d.findTool(reviewed.FullName())
			if err != nil {
				return err
			}
			edits.editNote(t, func(note *tool.Note) { note.Wording = accepted })
		}
		return nil
	})
}

// Revert deletes wordings, stale ones too, and returns the affected tools as "<integration>/<tool>".
func (d *Descriptions) Revert(ctx context.Context, which apitypes.RevertRequest) (reverted []string, err error) {
	err = d.editPolicy(ctx, func(edits *policyEdit) error {
		drop := func(in *catalog.Integration, name string) {
			if in.Notes[name].Wording != nil {
				reverted = append(reverted, in.Name+"/"+name)
				// A note outlasts its tool, so the tool may not be in the catalog.
				edits.editNote(&catalog.Tool{Tool: tool.Tool{Name: name}, Integration: in}, func(note *tool.Note) { note.Wording = nil })
			}
		}
		for _, ref := range which.Tools {
			t, err := d.findTool(ref)
			if err != nil {
				return err
			}
			drop(t.Integration, t.Name)
		}
		for _, in := range d.snapshot().Integrations {
			for name := range in.Notes {
				if which.All {
					drop(in, name)
				}
			}
		}
		return nil
	})
	slices.Sort(reverted)
	return slices.Compact(reverted), err
}
