package api

func (a *API) suggestRoutes() []route {
	return []route{{pattern: "POST " + Prefix + "/suggest", handle: prepaid(a.suggest), access: agents}}
}

// Wish asks which tools would do something.
type Wish struct {
	Request string `json:"request"`
	Limit   int    `json:"limit,omitzero"`
}

func (a *API) suggest(x exchange) (any, error) {
	var wish Wish
	if err := x.decode(&wish); err != nil {
		return nil, err
	}
	return a.Assistant.Suggest(x.Context(), x.caller, wish.Request, wish.Limit)
}
