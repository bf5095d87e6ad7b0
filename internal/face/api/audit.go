package api

import (
	"cmp"
	"net/url"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/tool"
)

func auditRoutes() []route {
	return []route{
		listRoute((*API).listEntries, (*API).followEntries, route{
			pattern: "GET /api/v1/audit", role: tool.RoleAdmin, streams: jsonLines,
			name: "listAuditEntries", summary: "List the calls and changes in the audit log, newest first",
		}),
		jsonRoute((*API).stats, route{
			pattern: "GET /api/v1/stats", role: tool.RoleAdmin,
			name: "getStats", summary: "Sum up calls, errors, latency and saved context",
		}),
		streamRoute((*API).metrics, route{
			pattern: "GET /metrics", role: tool.RoleAdmin, streams: prometheusText,
			name: "getMetrics", summary: "Read metrics in Prometheus's text format",
		}),
	}
}

type auditParams struct {
	Caller      string    `query:"caller"`
	Face        tool.Face `query:"face"`
	Integration string    `query:"integration"`
	// Tool is a tool's path or name.
	Tool string `query:"tool"`
	// Outcome is one of the outcomes that an entry can have.
	Outcome string `query:"outcome"`
	// Action is "call", "change" for every other action, or one action such as "add".
	Action string `query:"action"`
	// Since is a time, or a span such as "24h" or "7d".
	Since string `query:"since"`
	// Before is the id of an entry. Only older entries are listed.
	Before numeral `query:"before"`
	Limit  numeral `query:"limit"`
	// Follow streams the entries instead, oldest first, and then each new one.
	Follow flag `query:"follow"`
}

func (p auditParams) filter() (audit.Filter, error) {
	return audit.ParseFilter(url.Values{
		"caller": {p.Caller}, "face": {string(p.Face)}, "integration": {p.Integration}, "tool": {p.Tool}, "outcome": {p.Outcome},
		"action": {p.Action}, "since": {p.Since}, "before": {string(p.Before)}, "limit": {string(p.Limit)},
	})
}

func (a *API) listEntries(x exchange, p auditParams, _ none) ([]apitypes.AuditEntry, error) {
	filter, err := p.filter()
	if err != nil {
		return nil, err
	}
	return a.Audit.Entries(x.Context(), filter)
}

func (a *API) followEntries(x exchange, p auditParams, _ none, out stream[apitypes.AuditEntry]) error {
	filter, err := p.filter()
	if err != nil {
		return err
	}
	begun := false
	ctx, stop := x.endless()
	defer stop()
	err = a.Audit.Follow(ctx, filter, func(entries []apitypes.AuditEntry) {
		for _, entry := range entries {
			out.send(entry)
		}
		begun = true
		out.flush()
	})
	if begun {
		return nil // the status has been sent, so ending the stream is the only way to report a failure
	}
	return err
}

type statsParams struct {
	// Since is a time, or a span such as "24h": "30d" by default.
	Since string `query:"since"`
}

func (a *API) stats(x exchange, p statsParams, _ none) (apitypes.Stats, error) {
	since, err := tool.ParseTime(cmp.Or(p.Since, "30d"), -1)
	if err != nil {
		return apitypes.Stats{}, err
	}
	return a.Audit.Stats(x.Context(), since)
}
