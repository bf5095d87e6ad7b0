package api

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/service/admin"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *API) oauthRoutes() []route {
	return []route{
		{pattern: "POST " + apitypes.Prefix + "/oauth/discover", handle: a.discoverProvider},
		{pattern: "POST " + apitypes.Prefix + "/integrations/{name}/login", handle: a.beginLogin, access: members, change: "login begin"},
		{pattern: "GET " + apitypes.Prefix + "/integrations/{name}/login", handle: a.awaitLogin, access: members},
		{pattern: "POST " + apitypes.Prefix + "/integrations/{name}/logout", handle: a.logout, access: members, change: "logout"},
		{pattern: "POST " + apitypes.Prefix + apitypes.CallbackPath, handle: a.relayedCallback, access: members, change: "login"},
		{pattern: "GET " + apitypes.CallbackPath, handle: a.callback, access: anyone},
	}
}

func (a *API) discoverProvider(x exchange) (any, error) {
	definition := tool.NewIntegration()
	if err := x.decode(&definition); err != nil {
		return nil, err
	}
	return a.Admin.SignIns.DiscoverProvider(x.Context(), x.caller, definition)
}

func (a *API) beginLogin(x exchange) (any, error) {
	port, redirectURI := x.host.Port, ""
	if err := numbers(x.URL.Query(), map[string]*int{"port": &port}); err != nil || port > math.MaxUint16 {
		return nil, tool.Errorf(tool.Invalid, "port must be a number up to %d", math.MaxUint16)
	}
	if x.host.Team != nil {
		redirectURI = x.host.URL + apitypes.CallbackPath
	} else if port != 0 {
		redirectURI = "http://127.0.0.1:" + strconv.Itoa(port) + apitypes.CallbackPath
	}
	return a.Admin.SignIns.Begin(x.Context(), x.caller, x.PathValue("name"), redirectURI)
}

func (a *API) awaitLogin(x exchange) (any, error) {
	return a.Admin.SignIns.Await(x.Context(), x.caller, x.PathValue("name"), x.URL.Query().Get("state"))
}

func (a *API) logout(x exchange) (any, error) {
	return a.Admin.SignIns.Logout(x.caller, x.PathValue("name"))
}

func (a *API) relayedCallback(x exchange) (any, error) {
	var redirect apitypes.LoginRedirect
	if err := x.decode(&redirect); err != nil {
		return nil, err
	}
	address, err := url.Parse(redirect.URL)
	if err != nil || !address.Query().Has("state") || address.Query().Has("code_challenge") {
		return nil, tool.Errorf(tool.Invalid, "that is not the address that the browser ends on, which has %s? and state= in it", apitypes.CallbackPath)
	}
	if x.subject.integration, err = a.Admin.SignIns.Finish(x.Context(), new(*x.caller), address.Query()); err != nil {
		return nil, err
	}
	return a.Admin.Integrations.Status(x.caller, x.subject.integration)
}

// callback is open to anybody, so it records only a redirect that has the right state.
func (a *API) callback(x exchange) (any, error) {
	began, query := time.Now(), x.URL.Query()
	workspace, err := x.host.Workspace(x.Context(), admin.WorkspaceOfLogin(query.Get("state")))
	if err != nil {
		err = admin.ErrNoLogin
	} else if x.subject.integration, err = workspace.Admin.SignIns.Finish(x.Context(), x.caller, query); x.subject.integration != "" {
		workspace.recordChange(x, began, "login", err)
	}
	CallbackPage(x.w, x.subject.integration, err)
	return nil, nil
}

// CallbackPage tells the user in the browser how a sign-in ended.
func CallbackPage(w http.ResponseWriter, name string, failure error) {
	status, title, text := http.StatusOK, "Signed in to "+name, "You can close this tab."
	if failure != nil {
		status, title, text = http.StatusBadRequest, "Not signed in", failure.Error()
	}
	const style = "body { font: 1rem/1.5 system-ui; max-width: 36rem; margin: 20vh auto; padding: 0 1rem }"
	styleHash := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; img-src data:; style-src 'sha256-"+base64.StdEncoding.EncodeToString(styleHash[:])+"'; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>%[1]s · Toolwell</title>
<link rel="icon" href="data:,">
<style>%[3]s</style>
<h1>%[1]s</h1>
<p>%[2]s</p>
`, html.EscapeString(title), html.EscapeString(text), style)
}
