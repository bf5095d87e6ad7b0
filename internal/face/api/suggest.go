package api

import "github.com/toolwell/toolwell/internal/apitypes"

func (a *API) suggestRoutes() []route {
	return []route{{pattern: "POST " + apitypes.Prefix + "/suggest", handle: prepaid(a.suggest), access: agents}}
}

func (a *API) suggest(x exchange) (any, error) {
	var wish apitypes.SuggestRequest
	if err := x.decode(&wish); err != nil {
		return nil, err
	}
	return a.Assistant.Suggest(x.Context(), x.caller, wish.Request, wish.Limit)
}
