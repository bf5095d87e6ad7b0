package daemon

import (
	"os"
	"path/filepath"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/system/home"
	"github.com/toolwell/toolwell/internal/tool"
)

// catalogCache keeps the listings of a config file's servers between runs, so that no server has to start
// for a search.
type catalogCache struct {
	dir string
	env map[string]string
}

// file returns a server's cache file, named by the fingerprint of its endpoint with the current variables
// and folder.
func (c catalogCache) file(in tool.Integration) string {
	endpoint, _ := credential.Expand(in.Endpoint, c.env) // an endpoint that cannot be expanded is never listed
	for _, word := range append([]string{endpoint.Command}, endpoint.Args...) {
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && !filepath.IsAbs(word) && endpoint.Dir == "" {
			endpoint.Dir, _ = os.Getwd() // ./server.js is another server in another folder
		}
	}
	return filepath.Join(c.dir, endpoint.Fingerprint()+".json")
}

func (c catalogCache) get(in tool.Integration) (listing *tool.Listing) {
	data, err := os.ReadFile(c.file(in))
	if err != nil || rawjson.Unmarshal(data, &listing) != nil {
		return nil
	}
	return listing
}

func (c catalogCache) put(in tool.Integration, listing *tool.Listing) error {
	return home.WriteFile(c.file(in), listing.Encode())
}
