package admin

import (
	"context"
	"maps"
	"slices"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/guard/policy"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/state/workspace"
	"github.com/toolwell/toolwell/internal/tool"
)

const maxRules = 1000

// Policy changes and reports on what agents may reach: rules, switches and reviews.
type Policy struct{ base }

// decisions is a change of the rules and of the notes on tools, in the making.
type decisions struct {
	rules policy.Rules
	notes map[string]tool.Notes // by integration
}

func (d *decisions) note(t *catalog.Tool, edit func(*tool.Note)) {
	in := t.Integration
	if d.notes[in.Name] == nil {
		d.notes[in.Name] = tool.Notes{}
		maps.Copy(d.notes[in.Name], in.Notes)
	}
	d.notes[in.Name].Edit(t.Name, edit)
}

// decide stores and publishes all that edit decides, or none of it. It restarts no upstream.
func (a base) decide(ctx context.Context, edit func(*decisions) error) error {
	return a.change(ctx, func(tx *workspace.Tx) error {
		d := &decisions{rules: slices.Clone(tx.Rules), notes: map[string]tool.Notes{}}
		if err := edit(d); err != nil {
			return err
		}
		return tx.PutPolicy(d.rules, d.notes)
	})
}

// Block hides tools, each named or matched by a rule, or else exposes them: all of them or none.
// Either takes a named tool off the review list.
func (a *Policy) Block(ctx context.Context, refs []string, blocked bool) ([]apitypes.Effect, error) {
	var effects []apitypes.Effect
	err := a.decide(ctx, func(d *decisions) (err error) {
		var tools []*catalog.Tool
		for _, ref := range refs {
			if policy.IsRule(ref) && a.snapshot().Tool(ref) == nil {
				if err := d.rule(ref, blocked); err != nil {
					return err
				}
				effects = append(effects, apitypes.Effect{Ref: ref})
				continue
			}
			t, err := a.findTool(ref)
			if err != nil {
				return err
			}
			tools, effects = append(tools, t), append(effects, apitypes.Effect{Ref: t.Path})
		}
		for _, t := range tools {
			d.note(t, func(note *tool.Note) {
				note.Release()
				note.Switch = d.switchFor(t, blocked)
			})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range effects {
		countMatches(&effects[i], a.snapshot())
	}
	return effects, nil
}

func (d *decisions) rule(rule string, wanted bool) error {
	at, present := slices.BinarySearch(d.rules, rule)
	switch err := policy.CheckRule(rule); {
	case err != nil:
		return err
	case present && !wanted:
		d.rules = slices.Delete(d.rules, at, at+1)
	case !wanted:
		return tool.NoSuch("rule", rule, nil, "`toolwell tools rules` shows them all. To expose a tool that something else hides, unblock it by its path")
	case !present && len(d.rules) >= maxRules:
		return tool.Errorf(tool.Conflict, "there are already %d rules; replace some with a wider one", maxRules)
	case !present:
		d.rules = slices.Insert(d.rules, at, rule)
	}
	return nil
}

// switchFor switches a tool on only if something would still hide it, so that later rules apply to it.
func (d *decisions) switchFor(t *catalog.Tool, blocked bool) tool.Switch {
	enabled := t.Integration.Integration
	enabled.Enabled = true
	switch {
	case blocked:
		return tool.Off
	case policy.Decide(policy.AnyAgent(), &enabled, &t.Tool, policy.ToolState{Excluded: t.State.Excluded, Rule: t.Match(d.rules)}).Exposed:
		return ""
	}
	return tool.On
}

func countMatches(e *apitypes.Effect, snapshot *catalog.Snapshot) {
	add := func(t *catalog.Tool) {
		e.Matches++
		if t.Verdict(policy.AnyAgent()).Exposed {
			e.Exposed++
		}
	}
	if t := snapshot.Tool(e.Ref); t != nil {
		add(t)
		return
	}
	for _, in := range snapshot.Integrations {
		for _, t := range in.Tools {
			if t.Match(policy.Rules{e.Ref}) != "" {
				add(t)
			}
		}
	}
}

// InEffect returns all that is in effect.
func (a *Policy) InEffect() apitypes.Policy {
	p := apitypes.Policy{Rules: a.workspace.State().Rules}
	for _, in := range a.snapshot().Integrations {
		if in.ReadOnly {
			p.ReadOnly = append(p.ReadOnly, in.Name)
		}
		if in.HideNewTools {
			p.HideNewTools = append(p.HideNewTools, in.Name)
		}
		for _, t := range in.Tools {
			switch t.State.Switch {
			case tool.Off:
				p.Blocked = append(p.Blocked, t.Path)
			case tool.On:
				p.Allowed = append(p.Allowed, t.Path)
			}
		}
	}
	return p
}

// Effects counts the tools that rules match, whether or not they are the workspace's.
func (a *Policy) Effects(rules []string) ([]apitypes.Effect, error) {
	effects := make([]apitypes.Effect, len(rules))
	for i, rule := range rules {
		if err := policy.CheckRule(rule); err != nil {
			return nil, err
		}
		effects[i].Ref = rule
		countMatches(&effects[i], a.snapshot())
	}
	return effects, nil
}
