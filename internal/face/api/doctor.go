package api

import "github.com/toolwell/toolwell/internal/apitypes"

func (a *API) doctorRoutes() []route {
	return []route{{pattern: "POST " + Prefix + "/doctor", handle: a.doctor}}
}

// Examination is the daemon's part of `doctor`.
type Examination struct {
	Findings []apitypes.Finding `json:"findings"`
	KeyProbe apitypes.KeyProbe  `json:"keyProbe"`
}

func (a *API) doctor(x exchange) (any, error) {
	return Examination{a.Doctor.Examine(x.Context(), x.caller, ""), a.Doctor.KeyProbe}, nil
}
