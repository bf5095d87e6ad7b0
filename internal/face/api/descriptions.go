package api

import (
	"fmt"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/payload/wording"
)

func (a *API) descriptionRoutes() []route {
	return []route{
		{pattern: "POST " + apitypes.Prefix + "/descriptions/next", handle: a.nextDescriptions},
		{pattern: "POST " + apitypes.Prefix + "/descriptions/review", handle: a.reviewDescriptions},
		{pattern: "POST " + apitypes.Prefix + "/descriptions/apply", handle: a.applyDescriptions, change: "descriptions apply"},
		{pattern: "POST " + apitypes.Prefix + "/descriptions/revert", handle: a.revertDescriptions, change: "descriptions revert"},
	}
}

func (a *API) nextDescriptions(x exchange) (any, error) {
	var query wording.Query
	if err := x.decode(&query); err != nil {
		return nil, err
	}
	return a.Admin.Descriptions.Next(x.caller, query)
}

func (a *API) reviewDescriptions(x exchange) (any, error) {
	var proposals wording.Proposals
	if err := x.decode(&proposals); err != nil {
		return nil, err
	}
	return a.Admin.Descriptions.Review(x.caller, proposals)
}

func (a *API) applyDescriptions(x exchange) (any, error) {
	var proposals wording.Proposals
	if err := x.decode(&proposals); err != nil {
		return nil, err
	}
	report, err := a.Admin.Descriptions.Apply(x.Context(), x.caller, proposals)
	x.subject.detail = fmt.Sprintf("%d accepted, %d rejected", report.Accepted, report.Rejected)
	return report, err
}

func (a *API) revertDescriptions(x exchange) (any, error) {
	var which apitypes.RevertRequest
	if err := x.decode(&which); err != nil {
		return nil, err
	}
	names, err := a.Admin.Descriptions.Revert(x.Context(), which)
	x.subject.detail = fmt.Sprintf("%d reverted", len(names))
	return apitypes.RevertReport{OK: true, Reverted: names}, err
}
