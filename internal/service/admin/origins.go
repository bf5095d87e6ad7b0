package admin

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

// pinOrigins pins those of a spec's first listing, and refuses a later listing that names others.
// An origin that the user wrote needs no pin.
func pinOrigins(parts *catalog.Parts) error {
	endpoint := &parts.Endpoint
	if parts.Type != tool.OpenAPI || parts.Listing == nil {
		return nil
	}
	if len(endpoint.Origins) == 0 {
		endpoint.Origins = parts.Listing.Origins
	}
	var others, command []string
	for _, origin := range parts.Listing.Origins {
		if !slices.Contains(endpoint.Origins, origin) && endpoint.BaseURL == "" {
			others, command = append(others, origin), append(command, "--allow-origin", origin)
		}
	}
	if others != nil {
		return tool.Errorf(tool.Denied, "the spec now sends calls, and with them the credential, to %s, so nothing was changed; if you trust that, run `toolwell sync %s %s`",
			strings.Join(others, ", "), parts.Name, shellquote.Join(command...))
	}
	return nil
}

func allowOrigins(parts *catalog.Parts, origins []string) error {
	if parts.Type != tool.OpenAPI {
		return tool.Errorf(tool.Invalid, "%s is no OpenAPI integration, so it goes only to its own URL; to move it, remove it and add it again", parts.Name)
	}
	pinned := slices.Clone(parts.Endpoint.Origins)
	for _, origin := range origins {
		address, err := tool.ParseURL(origin)
		if err != nil {
			return tool.Errorf(tool.Invalid, "an origin is written as https://HOST or https://HOST:PORT")
		}
		pinned = append(pinned, tool.Origin(address))
	}
	slices.Sort(pinned)
	parts.Endpoint.Origins = slices.Compact(pinned)
	return nil
}
