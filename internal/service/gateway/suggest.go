package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/toolwell/toolwell/internal/payload/validate"
	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	defaultCandidates = 5
	maxCandidates     = 20
	maxRequestBytes   = 16 << 10
	maxDrafts         = 5
	// maxOfferedSchema keeps one tool from filling a small model's context.
	maxOfferedSchema = 16 << 10
	// maxOfferedDescription is the most that some of these APIs take, less the mark of a cut.
	maxOfferedDescription = 1023

	draftInstructions = "Call the one function that best does what the user asks. Take the arguments from the user's words, and invent none. " +
		"If no function fits, call none, and say why in one sentence."
)

// Suggestion is the tools that may serve a request and, if there is a model to ask, a draft of the call.
type Suggestion struct {
	Request    string      `json:"request"`
	Candidates []Candidate `json:"candidates"`
	Proposal   *Draft      `json:"proposal,omitzero"`
	// FollowUps are further calls that the model asked for.
	FollowUps []Draft `json:"followUps"`
	// Runnable is never true: a draft is for its reader to check, and to call.
	Runnable     bool     `json:"runnable"`
	RunBlockedBy string   `json:"runBlockedBy"`
	Notes        []string `json:"notes"`
}

// Candidate is a tool that may fit.
type Candidate struct {
	Path        string        `json:"path"`
	Server      string        `json:"server"`
	Tool        string        `json:"tool"`
	Description string        `json:"description"`
	InputSchema rawjson.Value `json:"inputSchema,omitzero"`
	// Signature stands in for a schema that there is no room for.
	Signature   string        `json:"signature,omitempty"`
	Annotations rawjson.Value `json:"annotations,omitzero"`

	access tool.Access
}

// Draft is a call that a model proposes. It names a candidate and fits its schema, and no more is known.
type Draft struct {
	Path      string        `json:"path"`
	Server    string        `json:"server"`
	Tool      string        `json:"tool"`
	Arguments rawjson.Value `json:"arguments"`
	// Confidence is always null, since these APIs give none; so no draft is withheld for too little.
	Confidence *float64 `json:"confidence"`
	Withheld   bool     `json:"withheld"`
	// Ungrounded names the arguments that hold something that the request does not say.
	Ungrounded []string `json:"ungrounded"`
	ReadOnly   bool     `json:"readOnly"`
	Reasoning  string   `json:"reasoning,omitempty"`
}

// Suggest finds tools for a request. It calls none, and a model's failure is only a note.
func (g *Gateway) Suggest(ctx context.Context, caller *tool.Caller, request string, limit int) (Suggestion, error) {
	switch {
	case strings.TrimSpace(request) == "" || len(request) > maxRequestBytes:
		return Suggestion{}, tool.Errorf(tool.Invalid, "say what you want done, in at most %d KiB", maxRequestBytes>>10)
	case limit < 0:
		return Suggestion{}, tool.Errorf(tool.Invalid, "limit is %d: give the number of candidates, 1 or more", limit)
	}
	found := g.Search(ctx, caller, Query{Query: request, Limit: min(cmp.Or(limit, defaultCandidates), maxCandidates)})
	s := Suggestion{Request: request, Notes: found.Notes, RunBlockedBy: "no proposal"}
	snapshot := g.live.Load()
	for _, hit := range found.Items {
		if t := snapshot.Tool(hit.Path); t != nil {
			s.Candidates = append(s.Candidates, Candidate{
				Path: hit.Path, Server: hit.Integration, Tool: hit.Tool, Description: cmp.Or(t.Description, t.Title),
				InputSchema: listable(t.Definition()).Get("inputSchema"), Signature: hit.Signature, Annotations: t.Annotations, access: t.Access,
			})
		}
	}
	if snapshot.Settings.Model.URL == "" {
		s.RunBlockedBy = "no local model"
	}
	switch {
	case s.Candidates == nil:
		s.note("No tool matches. Try other words.")
	case snapshot.Settings.Model.URL == "":
		s.note("There is no proposal, since no model is set: see `toolwell settings model-url`.")
	default:
		s.propose(ctx, snapshot.Model(snapshot.Settings.Model))
	}
	s.fit(func(text []byte) bool { return g.Fits(caller, text) })
	return s, nil
}

func (s *Suggestion) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Suggestion) propose(ctx context.Context, chat llm.Endpoint) {
	var functions []llm.Function
	for _, c := range s.Candidates {
		if len(c.InputSchema) > maxOfferedSchema {
			c.Description, c.InputSchema = c.Signature+"\n"+c.Description, nil
		}
		functions = append(functions, llm.Function{Name: c.Path, Description: tool.Abridge(c.Description, maxOfferedDescription), Parameters: c.InputSchema})
	}
	answer, err := chat.Ask(ctx, draftInstructions, s.Request, functions)
	if err != nil {
		s.note("There is no proposal, since the model failed: %v", err)
		return
	}
	words := tool.Abridge(answer.Text, briefLength)
	if answer.Calls == nil {
		s.note("The model proposed no call. It said: %q", words)
	}
	// A later call may rest on an earlier one, so the first that is unfit ends them.
	for _, call := range answer.Calls[:min(len(answer.Calls), maxDrafts)] {
		draft, err := s.check(call)
		switch {
		case err != nil:
			s.note("The model's call was dropped: %v", err)
			return
		case s.Proposal == nil:
			draft.Reasoning = words
			s.Proposal, s.RunBlockedBy = &draft, "a proposal is only a draft"
		default:
			s.FollowUps = append(s.FollowUps, draft)
		}
	}
}

func (s *Suggestion) check(call llm.FunctionCall) (Draft, error) {
	i := slices.IndexFunc(s.Candidates, func(c Candidate) bool { return call.Name == c.Path || call.Name == c.Server+"/"+c.Tool })
	if i < 0 {
		return Draft{}, fmt.Errorf("%.100q is not one of the candidates", call.Name)
	}
	c, arguments := s.Candidates[i], rawjson.Value(cmp.Or(call.Arguments, "{}"))
	if len(arguments) > 2*maxRequestBytes || !rawjson.Valid(arguments) || arguments.Kind() != '{' {
		return Draft{}, fmt.Errorf("its arguments for %s are not a JSON object of at most %d KiB", c.Path, 2*maxRequestBytes>>10)
	}
	if err := validate.Compile(c.InputSchema).Check(arguments); err != nil {
		return Draft{}, fmt.Errorf("its arguments do not fit the schema of %s: %w", c.Path, err)
	}
	draft := Draft{Path: c.Path, Server: c.Server, Tool: c.Tool, Arguments: rawjson.Compact(arguments), ReadOnly: c.access == tool.Read}
	for _, argument := range rawjson.Members(arguments) {
		if !grounded(strings.ToLower(s.Request), rawjson.View(argument.Value)) {
			draft.Ungrounded = append(draft.Ungrounded, argument.Name)
		}
	}
	return draft, nil
}

// grounded reports whether each scalar in a value stands in a lower-case request, as whole words.
func grounded(request string, value gjson.Result) bool {
	if value.Type == gjson.JSON {
		all := true
		value.ForEach(func(_, part gjson.Result) bool {
			all = grounded(request, part)
			return all
		})
		return all
	}
	text := strings.ToLower(cmp.Or(value.Str, value.Raw))
	inWord := func(r rune, _ int) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	for start := range request {
		if after, ok := strings.CutPrefix(request[start:], text); ok && !inWord(utf8.DecodeLastRuneInString(request[:start])) && !inWord(utf8.DecodeRuneInString(after)) {
			return true
		}
	}
	return false
}

// fit gives candidates their schemas, the best first, as long as the whole stays within the output limit.
func (s *Suggestion) fit(fits func([]byte) bool) {
	full := slices.Clone(s.Candidates)
	for i := range s.Candidates {
		c := &s.Candidates[i]
		c.InputSchema, c.Description = nil, tool.Abridge(c.Description, briefLength)
	}
	s.note("A candidate with a signature had no room for its schema: `toolwell info PATH` prints it.")
	allFit := true
	for i, brief := range s.Candidates {
		s.Candidates[i] = full[i]
		s.Candidates[i].Signature = ""
		if !fits(rawjson.Marshal(s)) {
			s.Candidates[i], allFit = brief, false
		}
	}
	if allFit {
		s.Notes = s.Notes[:len(s.Notes)-1]
	}
}
