package admin

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/state/workspace"
	"github.com/toolwell/toolwell/internal/tool"
)

// Held returns the tools of an integration that are held for review.
func (p *Policy) Held(name string) ([]apitypes.HeldTool, error) {
	in, err := p.find(name)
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
	for _, t := range in.Held() {
		difference := udiff.Unified("approved", "now", layOut(in.Notes[t.Name].Approved), layOut(workspace.Reviewed(t.Original)))
		all = append(all, apitypes.HeldTool{Path: t.Path, Tool: t.Name, Description: t.Original.Description, Held: t.State.Held, Difference: difference, Digest: digestOf(t)})
	}
	return all, nil
}

// Approve releases some of an integration's tools from review and returns their paths.
func (p *Policy) Approve(ctx context.Context, name string, approval apitypes.Approval) (approved []string, err error) {
	err = p.editPolicy(ctx, func(edits *policyEdit) error {
		in, err := p.find(name)
		if err != nil {
			return err
		}
		tools := in.Held()
		if len(approval.Refs) > 0 {
			tools = nil
		}
		for _, ref := range approval.Refs {
			t, err := p.findTool(ref)
			if err != nil {
				return err
			} else if t.Integration != in {
				return tool.Errorf(tool.Invalid, "%s is a tool of %s, not of %s", t.Path, t.Integration.Name, name)
			}
			tools = append(tools, t)
		}
		for _, t := range tools {
			if err := checkShown(t, approval.Digests); err != nil {
				return err
			}
			edits.editNote(t, (*tool.Note).Release)
			approved = append(approved, t.Path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return approved, nil
}

func digestOf(t *catalog.Tool) string {
	sum := sha256.Sum256(append([]byte(t.Path+"\x00"), workspace.Reviewed(t.Original)...))
	return hex.EncodeToString(sum[:16])
}

// checkShown refuses to release a held tool that the user was not shown as it is now. Nil digests check nothing.
func checkShown(t *catalog.Tool, digests []string) error {
	if digests == nil || t.State.Held == "" || slices.Contains(digests, digestOf(t)) {
		return nil
	}
	return tool.Errorf(tool.Conflict, "%s is new or has changed since it was shown, or its digest was not given, so nothing was approved; review it again with `toolwell policy %s`, or name only the tools that you have read", t.Path, t.Integration.Name)
}
