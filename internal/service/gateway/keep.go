package gateway

import (
	"context"

	"github.com/toolwell/toolwell/internal/tool"
)

// CallKeeping is [Gateway.Call] for a face that also needs the result as it was before it was
// shaped or saved.
func (g *Gateway) CallKeeping(ctx context.Context, caller *tool.Caller, call Call) (outcome tool.Outcome, whole tool.Result, err error) {
	uncut := call
	uncut.Shape, uncut.Whole = nil, true
	if outcome, err = g.Call(ctx, caller, uncut); err != nil {
		return outcome, whole, err
	}
	return g.deliver(ctx, caller, call, outcome.Result), outcome.Result, nil
}
