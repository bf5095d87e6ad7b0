package api

import (
	"cmp"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/audit"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *API) auditRoutes() []route {
	return []route{
		{pattern: "GET " + apitypes.Prefix + "/audit", handle: a.entries},
		{pattern: "GET " + apitypes.Prefix + "/stats", handle: a.stats},
		{pattern: "GET /metrics", handle: a.metrics},
	}
}

// entries gives a list, newest first, or with ?follow a line for each, oldest first, without end.
func (a *API) entries(x exchange) (any, error) {
	filter, err := audit.ParseFilter(x.URL.Query())
	if err != nil {
		return nil, err
	}
	if !x.URL.Query().Has("follow") {
		return a.Audit.Entries(x.Context(), filter)
	}
	x.w.Header().Set("Content-Type", "application/x-ndjson")
	begun := false
	ctx, stop := x.endless()
	defer stop()
	err = a.Audit.Follow(ctx, filter, func(entries []apitypes.AuditEntry) {
		for _, entry := range entries {
			x.writeLine(rawjson.Marshal(entry))
		}
		begun = true
		x.flush()
	})
	if begun {
		return nil, nil // the end of the stream says enough
	}
	return nil, err
}

func (a *API) stats(x exchange) (any, error) {
	since, err := tool.ParseTime(cmp.Or(x.URL.Query().Get("since"), "30d"), -1)
	if err != nil {
		return nil, err
	}
	return a.Audit.Stats(x.Context(), since)
}
