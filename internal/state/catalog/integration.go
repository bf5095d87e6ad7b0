package catalog

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/toolwell/toolwell/internal/guard/policy"
	"github.com/toolwell/toolwell/internal/guard/redact"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/tool"
)

// Parts are what an [Integration] is made of.
type Parts struct {
	tool.Integration
	tool.Stamp
	// ID is a small number that no other integration of the workspace has.
	ID int
	// Listing is nil until it has been listed. Document is set for that of an API.
	Listing  *tool.Listing
	Document tool.Document
	Notes    tool.Notes
}

// Integration is an integration with all that it offers. It never changes once it is in a snapshot.
type Integration struct {
	Parts
	// Fingerprint is that of its endpoint; Variables and Secrets name those that the endpoint uses.
	Fingerprint        string
	Variables, Secrets []string
	// Credentials are those that are written in the endpoint itself.
	Credentials []string

	Tools []*Tool
	// Revisions goes up for a list whenever that changes, or its upstream says that it did.
	Revisions map[tool.Lists]int

	byName         map[string]*Tool
	allowsResource func(uri string) bool
	index          func() *search.Shard
}

// NewIntegration prepares an integration. pathOf names each of its tools. What still holds of an
// earlier state of it, which may be nil, is kept.
func NewIntegration(parts Parts, rules policy.Rules, pathOf func(Owner) string, earlier *Integration) *Integration {
	in := &Integration{Parts: parts, Fingerprint: parts.Endpoint.Fingerprint()}
	in.byName = make(map[string]*Tool, len(in.Offers().Tools.Items))
	in.Variables, in.Secrets = credential.Named(in.Endpoint)
	in.Credentials = redact.Credentials(in.Endpoint, nil)
	filters := policy.Filters(&in.Integration)
	in.allowsResource, _ = policy.Globs(in.AllowedResources).Compile()
	for _, item := range in.Offers().Tools.Items {
		original := tool.Parse(item)
		if original.Name == "" || in.byName[original.Name] != nil {
			continue
		}
		original.Document = in.Document
		note := in.Notes[original.Name]
		t := &Tool{Tool: original.Reworded(note.Wording), Original: &original, Path: pathOf(Owner{in.Name, original.Name}), Integration: in}
		t.State = filters(t.Name)
		t.State.Switch, t.State.Held, t.State.Rule = note.Switch, note.Held, t.Match(rules)
		in.Tools, in.byName[t.Name] = append(in.Tools, t), t
	}
	if in.index = sync.OnceValue(in.buildIndex); earlier != nil && in.readsLike(earlier) {
		in.index = earlier.index
	}
	return in
}

func (in *Integration) about() string { return in.Summary() + " " + strings.Join(in.Tags, " ") }

// readsLike reports whether a search sees the same in two states of an integration.
func (in *Integration) readsLike(earlier *Integration) bool {
	return in.Listing == earlier.Listing && in.about() == earlier.about() &&
		!slices.ContainsFunc(in.Tools, func(t *Tool) bool { return in.Notes[t.Name].Wording != earlier.Notes[t.Name].Wording })
}

func (in *Integration) buildIndex() *search.Shard {
	docs := make([]search.Doc, len(in.Tools))
	for i, t := range in.Tools {
		docs[i] = search.Doc{Path: t.Path, Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: t.InputSchema()}
		if t.Description != t.Original.Description { // a shorter text must not make a tool harder to find
			docs[i].Description += "\n" + t.Original.Description
		}
	}
	return search.NewShard(in.Name, in.about(), docs)
}

// Verdict says whether a caller may reach the integration.
func (in *Integration) Verdict(caller *tool.Caller) policy.Verdict {
	return policy.Decide(caller, &in.Integration, nil, policy.ToolState{})
}

// ResourceVerdict says whether a caller may read one of the integration's resources.
func (in *Integration) ResourceVerdict(caller *tool.Caller, uri string) policy.Verdict {
	verdict := in.Verdict(caller)
	if verdict.Exposed && !in.AllowsResource(uri) {
		return policy.Verdict{BlockedBy: "allowedResources", Reason: "it is not allowed by its manifest's allowedResources"}
	}
	return verdict
}

// Offers returns the listing, or an empty one.
func (in *Integration) Offers() *tool.Listing {
	if in.Listing == nil {
		return &tool.Listing{}
	}
	return in.Listing
}

// AllowsResource reports whether a URI is within its allowedResources. One that climbs out of a
// folder is not, since its server would resolve that.
func (in *Integration) AllowsResource(uri string) bool {
	if in.AllowedResources == nil {
		return true
	}
	decoded, _ := url.PathUnescape(uri)
	steps := strings.FieldsFunc(uri+"/"+decoded, func(r rune) bool { return strings.ContainsRune(`/\?#`, r) })
	return in.allowsResource(uri) && !slices.Contains(steps, "..")
}

// Instructions returns those of its server, unless they are to be left out.
func (in *Integration) Instructions() string {
	if in.OmitInstructions {
		return ""
	}
	return in.Offers().Instructions
}

// Declares reports whether the upstream has a capability, given as a path such as "resources.subscribe".
func (in *Integration) Declares(capability string) bool { return in.Offers().Declares(capability) }

// Summary is the user's description, or else the server's own.
func (in *Integration) Summary() string {
	info := rawjson.Members(in.Offers().ServerInfo)
	return cmp.Or(in.Description, info.Text("description"), info.Text("title"))
}

// Tool finds a tool by the upstream's name for it.
func (in *Integration) Tool(name string) *Tool { return in.byName[name] }

// Index returns the search index of its tools, which is built at first use.
func (in *Integration) Index() *search.Shard { return in.index() }

// Held returns the tools that wait for review.
func (in *Integration) Held() (tools []*Tool) {
	for _, t := range in.Tools {
		if t.State.Held != "" {
			tools = append(tools, t)
		}
	}
	return tools
}
