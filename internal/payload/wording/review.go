package wording

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	maxProposals = 5000
	// A description could be mistaken for another tool's if its cosine to that tool is at least minConfusion,
	// and exceeds the cosine to its own tool by confusionMargin. Without the minimum, one shared word would
	// reject a text that has no word in common with its own tool.
	minConfusion    = 0.3
	confusionMargin = 0.05
)

// Proposals is new text for some tools.
type Proposals struct {
	Mode Mode `json:"mode,omitzero"`
	// Tools are decoded one by one, so that a malformed proposal does not fail the others.
	Tools []rawjson.Value `json:"tools"`
}

var proposalFields = []string{"server", "tool", "description", "parameters"}

type proposal struct {
	Server      string            `json:"server"`
	Tool        string            `json:"tool"`
	Description string            `json:"description"`
	Parameters  map[string]string `json:"parameters"`
}

// Report is the verdict on each proposal, in their order.
type Report struct {
	Mode     Mode      `json:"mode"`
	Items    []Verdict `json:"items"`
	Accepted int       `json:"accepted"`
	Rejected int       `json:"rejected"`
}

// Change is a text as it is served now, and as proposed.
type Change struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// Verdict is what a proposal would change, and the reasons if it is rejected.
type Verdict struct {
	Server   string `json:"server"`
	Tool     string `json:"tool"`
	Accepted bool   `json:"accepted"`
	Change
	Parameters map[string]Change `json:"parameters,omitempty"`
	Errors     []string          `json:"errors"`
	Warnings   []string          `json:"warnings"`

	target  *Tool
	wording *tool.Wording
}

func (v *Verdict) reject(format string, args ...any) {
	v.Errors = append(v.Errors, fmt.Sprintf(format, args...))
}

// Review judges each proposal, comparing its text with all the tools. find looks a tool up by its path or by
// "<server>/<tool>".
func Review(all []*Tool, find func(name string) (*Tool, error), proposals Proposals) (Report, error) {
	if n := len(proposals.Tools); n > maxProposals {
		return Report{}, tool.Errorf(tool.Invalid, "there are %d proposals; send at most %d at a time", n, maxProposals)
	}
	report := Report{Mode: cmp.Or(proposals.Mode, Rewrite), Items: make([]Verdict, len(proposals.Tools))}
	space, proposedLater := newVectorSpace(all), map[*Tool]bool{}
	for i, written := range slices.Backward(proposals.Tools) {
		var p proposal
		err := tool.Decode(written, &p)
		v := &report.Items[i]
		v.Server, v.Tool, v.After = p.Server, p.Tool, strings.TrimSpace(p.Description)
		if err == nil {
			v.target, err = find(p.name())
		}
		switch {
		case written.Kind() != '{':
			v.reject("a proposal must be an object with a server, a tool and a description")
		case err != nil:
			v.reject("%v", err)
		case proposedLater[v.target]:
			v.reject("superseded by a later entry for the same tool")
		default:
			proposedLater[v.target] = true
			v.judge(report.Mode, p.Parameters, space)
			v.warnOfStrayFields(written)
		}
		if v.Accepted = v.Errors == nil; v.Accepted {
			report.Accepted++
		} else {
			report.Rejected++
		}
	}
	return report, nil
}

func (p proposal) name() string {
	if p.Server == "" || strings.HasPrefix(p.Tool, p.Server+"/") {
		return p.Tool
	}
	return p.Server + "/" + p.Tool
}

// Wordings returns the accepted wordings, by tool.
func (r Report) Wordings() map[*Tool]*tool.Wording {
	accepted := map[*Tool]*tool.Wording{}
	for _, v := range r.Items {
		if v.Accepted {
			accepted[v.target] = v.wording
		}
	}
	return accepted
}

func (v *Verdict) judge(mode Mode, parameters map[string]string, space *vectorSpace) {
	t := v.target
	current := cmp.Or(t.current(), &tool.Wording{Description: t.Description})
	v.Server, v.Tool, v.Before = t.Server, t.Name, current.Description
	v.wording = &tool.Wording{Kind: string(mode), Description: v.After, Parameters: map[string]string{}, Basis: t.Basis()}
	maps.Copy(v.wording.Parameters, current.Parameters)

	v.checkText("the description", v.After, maxDescription)
	original, proposed := length(t.Description), length(v.After)
	switch {
	case mode == Compress && proposed >= original:
		v.reject("the description is not shorter than the original, which has %d characters", original)
	case v.After == strings.TrimSpace(v.Before):
		v.Warnings = append(v.Warnings, "the description is unchanged")
	case proposed > original*3/2 && proposed > original+200:
		v.Warnings = append(v.Warnings, fmt.Sprintf("the description is much longer than the original: %d characters against %d", proposed, original))
	}
	own, others := space.nearest(v.After, t, 1)
	if len(others) > 0 && others[0].cosine >= max(own+confusionMargin, minConfusion) && v.After != strings.TrimSpace(t.Description) {
		v.reject("the description is closer to that of %s than to its own; say what sets it apart", others[0].FullName())
	}
	if mode == Compress && len(parameters) > 0 {
		v.reject("parameters cannot be changed in compress mode; use --mode rewrite")
	} else {
		v.judgeParameters(parameters)
	}
}

func (v *Verdict) judgeParameters(proposed map[string]string) {
	originals := map[string]string{}
	for _, p := range v.target.Parameters() {
		originals[p.Name] = p.Description
	}
	v.Parameters = map[string]Change{}
	for _, name := range slices.Sorted(maps.Keys(proposed)) {
		original, known := originals[name]
		if !known {
			v.reject("unknown parameter %.64q; the tool has %q", name, slices.Sorted(maps.Keys(originals)))
			continue
		}
		change := Change{cmp.Or(v.wording.Parameters[name], original), strings.TrimSpace(proposed[name])}
		v.checkText("the text of "+name, change.After, maxParameter)
		v.Parameters[name], v.wording.Parameters[name] = change, change.After
	}
}

// warnOfStrayFields only warns, since agents often send back the other fields of an [Item].
func (v *Verdict) warnOfStrayFields(written rawjson.Value) {
	for _, field := range rawjson.Members(written) {
		if !slices.Contains(proposalFields, field.Name) {
			v.Warnings = append(v.Warnings, fmt.Sprintf("the field %.64q is ignored; a proposal has %s", field.Name, strings.Join(proposalFields, ", ")))
		}
	}
}

func (v *Verdict) checkText(what, text string, most int) {
	switch n := length(text); {
	case n == 0:
		v.reject("%s is empty", what)
	case n > most:
		v.reject("%s has %d characters, and may have %d", what, n, most)
	case strings.ContainsFunc(text, isInvisible):
		v.reject("%s has control or invisible characters, which a review would not show", what)
	}
}

// isInvisible excludes white space and the two zero-width joiners, which some languages cannot be written
// without.
func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf) && !strings.ContainsRune("\n\r\t\u200c\u200d", r)
}
