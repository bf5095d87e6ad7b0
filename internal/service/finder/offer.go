package finder

import (
	"bytes"
	"context"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

var anyObject = rawjson.Value(`{"type":"object"}`)

// Offer returns what a caller is offered of some lists, to be listed as it is. One that is limited to
// an integration gets that server's own listing; any other gets all of them together, under paths.
func (f *Finder) Offer(ctx context.Context, caller *tool.Caller, lists tool.Lists) (tool.Listing, error) {
	var offer tool.Listing
	if err := caller.Check(); err != nil {
		return offer, err
	}
	if caller.Only != "" {
		in, err := f.listed(ctx, caller, caller.Only)
		if err != nil {
			return offer, err
		}
		offer = *in.Offers()
		offer.Tools = tool.List{TTLMs: offer.Tools.TTLMs} // policy makes it private
		offer.Instructions, offer.Resources, offer.Templates = in.Instructions(), allowedOf(in, offer.Resources, "uri"), allowedOf(in, offer.Templates, "uriTemplate")
	} else {
		f.listUnlisted(ctx, caller, f.live.Load().VisibleTo(caller), slowListing)
	}
	snapshot := f.live.Load()
	for _, in := range snapshot.VisibleTo(caller) {
		for _, t := range in.Tools {
			if lists&tool.ToolList == 0 || !exposed(caller, t) {
				continue
			}
			definition := Listable(t.Definition())
			if caller.Only == "" {
				definition = definition.With("name", rawjson.String(snapshot.ListedName(t)))
			}
			offer.Tools.Items = append(offer.Tools.Items, definition.Value())
		}
	}
	if caller.Only == "" && lists&^tool.ToolList != 0 {
		d := newDirectory(snapshot.VisibleTo(caller))
		offer.Prompts.Items, offer.Resources.Items, offer.Templates.Items = d.prompts.items, d.resources.items, d.templates.items
	}
	return offer, nil
}

// CheckView says why a caller that is limited to one integration has nothing to connect to.
func (f *Finder) CheckView(caller *tool.Caller) error {
	if caller.Only == "" {
		return nil
	}
	anyone := *caller
	anyone.Only = ""
	in, err := f.integration(&anyone, caller.Only)
	if err == nil && in.Name != caller.Only {
		return tool.NoSuch("integration", caller.Only, []string{in.Name}, "")
	}
	return err
}

// ServerInfo returns how the upstream names itself if the caller is limited to one, and else nil.
func (f *Finder) ServerInfo(caller *tool.Caller) rawjson.Value {
	if in := f.live.Load().Integration(caller.Only); in != nil {
		return in.Offers().ServerInfo
	}
	return nil
}

// Revision differs whenever one of a caller's lists may have changed.
type Revision struct{ Integrations, Sum int }

// Revision returns that of one list.
func (f *Finder) Revision(caller *tool.Caller, list tool.Lists) Revision {
	var revision Revision
	for _, in := range f.live.Load().VisibleTo(caller) {
		if count := in.Revisions[list]; count > 0 {
			revision = Revision{revision.Integrations + 1, revision.Sum + count}
		}
	}
	return revision
}

// Listable mends the faults in a definition for which strict clients refuse the whole list.
func Listable(definition rawjson.Object) rawjson.Object {
	if input := definition.Object("inputSchema"); input.Text("type") != "object" {
		definition = definition.With("inputSchema", input.With("type", rawjson.String("object")).Value())
	}
	if output := definition.Get("outputSchema"); output != nil && (output.Kind() != '{' || dangles(output, output, 0)) {
		definition = definition.Without("outputSchema")
	}
	for _, optional := range []string{"title", "description", "annotations"} {
		if definition.Get(optional).Kind() == 'n' {
			definition = definition.Without(optional)
		}
	}
	return definition
}

// dangles reports whether a part of a schema refers to something that the schema does not hold.
func dangles(root, part rawjson.Value, depth int) (found bool) {
	const maxDepth = 64
	if kind := part.Kind(); kind != '{' && kind != '[' || depth > maxDepth || !bytes.Contains(part, []byte(`"$ref"`)) {
		return false
	}
	rawjson.View(part).ForEach(func(key, value gjson.Result) bool {
		if key.Str == "$ref" && value.Type == gjson.String {
			found = !resolves(root, value.Str)
		} else {
			found = dangles(root, rawjson.Of(value), depth+1)
		}
		return !found
	})
	return found
}

func resolves(root rawjson.Value, ref string) bool {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local { // the root, an anchor, or a schema embedded under an id of its own
		return ref == "#" || bytes.Contains(root, []byte(`"$id"`)) || bytes.Contains(root, []byte(`"$anchor"`))
	}
	pointer, err := url.PathUnescape(pointer)
	at := rawjson.View(root)
	for step := range strings.SplitSeq(pointer, "/") {
		at = at.Get(gjson.Escape(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")))
	}
	return err == nil && at.Exists()
}
