package gateway

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/guard/policy"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/service/finder"
	"github.com/toolwell/toolwell/internal/service/outputs"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/tool"
)

// entryFor names the tool that a caller asked for, as far as there is one.
func (g *Gateway) entryFor(caller *tool.Caller, ref string) apitypes.AuditEntry {
	if b := outputs.FindBuiltin(caller, ref); b != nil {
		return apitypes.AuditEntry{Integration: tool.OutputIntegration, Tool: b.Name(), Path: b.Path()}
	}
	if t := g.live.Load().Tool(finder.Qualify(caller, ref)); t != nil {
		return apitypes.AuditEntry{Integration: t.Integration.Name, Tool: t.Name, Path: t.Path}
	}
	return apitypes.AuditEntry{Tool: g.Redact(ref)}
}

// record enters a call in the audit log.
func (g *Gateway) record(caller *tool.Caller, began time.Time, entry apitypes.AuditEntry, arguments rawjson.Value, result tool.Result, err error) {
	entry.Action, entry.Outcome, entry.Bytes = apitypes.ActionCall, audit.OutcomeOf(err), result.Size()
	payloads := g.live.Load().Settings.AuditPayloads
	switch {
	case err == nil && result.IsError():
		entry.Outcome = apitypes.OutcomeError
	case err == nil:
	case errors.Is(err, context.Canceled):
		entry.Detail = "cancelled"
	case payloads || entry.Outcome == apitypes.OutcomeDenied:
		entry.Detail = g.Redact(strings.TrimSuffix(err.Error(), policy.AdviceToAgent))
	default: // its text may quote the arguments or the result
		entry.Detail = string(tool.AsError(err).Code)
	}
	if payloads {
		entry.Arguments, entry.Result = g.redactor.JSON(arguments), result.ValueOrNil()
	}
	g.audit.Record(caller, began, entry)
}
