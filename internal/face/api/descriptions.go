package api

import (
	"fmt"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/payload/wording"
	"github.com/toolwell/toolwell/internal/tool"
)

func descriptionRoutes() []route {
	return []route{
		jsonRoute((*API).nextDescriptions, route{
			pattern: "POST /api/v1/descriptions/next", role: tool.RoleAdmin,
			name: "nextDescriptions", summary: "Find tools whose descriptions need rewriting",
		}),
		jsonRoute((*API).reviewDescriptions, route{
			pattern: "POST /api/v1/descriptions/review", role: tool.RoleAdmin,
			name: "reviewDescriptions", summary: "Check proposed tool descriptions without saving them",
		}),
		jsonRoute((*API).applyDescriptions, route{
			pattern: "POST /api/v1/descriptions/apply", role: tool.RoleAdmin, change: "descriptions apply",
			name: "applyDescriptions", summary: "Save the proposed tool descriptions that pass the checks",
		}),
		jsonRoute((*API).revertDescriptions, route{
			pattern: "POST /api/v1/descriptions/revert", role: tool.RoleAdmin, change: "descriptions revert",
			name: "revertDescriptions", summary: "Restore the original descriptions of tools",
		}),
	}
}

func (a *API) nextDescriptions(x exchange, _ none, query wording.Query) (wording.Batch, error) {
	return a.Admin.Descriptions.Next(x.caller, query)
}

func (a *API) reviewDescriptions(x exchange, _ none, proposals wording.Proposals) (wording.Report, error) {
	return a.Admin.Descriptions.Review(x.caller, proposals)
}

func (a *API) applyDescriptions(x exchange, _ none, proposals wording.Proposals) (wording.Report, error) {
	report, err := a.Admin.Descriptions.Apply(x.Context(), x.caller, proposals)
	x.subject.detail = fmt.Sprintf("%d accepted, %d rejected", report.Accepted, report.Rejected)
	return report, err
}

func (a *API) revertDescriptions(x exchange, _ none, which apitypes.RevertRequest) (apitypes.RevertReport, error) {
	names, err := a.Admin.Descriptions.Revert(x.Context(), which)
	x.subject.detail = fmt.Sprintf("%d reverted", len(names))
	return apitypes.RevertReport{OK: true, Reverted: names}, err
}
