package api

import "github.com/toolwell/toolwell/internal/apitypes"

func (a *API) doctorRoutes() []route {
	return []route{{pattern: "POST " + apitypes.Prefix + "/doctor", handle: a.doctor}}
}

func (a *API) doctor(x exchange) (any, error) {
	return apitypes.DoctorReport{Findings: a.Doctor.Examine(x.Context(), x.caller, ""), KeyProbe: a.Doctor.KeyProbe}, nil
}
