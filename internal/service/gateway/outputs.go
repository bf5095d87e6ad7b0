package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/toolwell/toolwell/internal/payload/shape"
	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/tool"
)

// Fits reports whether a text is within a caller's output limit.
func (g *Gateway) Fits(caller *tool.Caller, text []byte) bool {
	limit := g.Settings(caller).OutputLimit
	return limit == 0 || len(text) <= limit || utf8.RuneCount(text) <= limit
}

// deliver shapes a result or holds it to the output limit, as the call asks.
func (g *Gateway) deliver(ctx context.Context, caller *tool.Caller, call Call, result tool.Result) tool.Outcome {
	switch {
	case call.Shape != nil && !result.IsError():
		content := g.contentOf(caller, result)
		source, err := g.save(ctx, caller, content)
		return tool.Outcome{Result: inPlaceOf(result, g.shaped(ctx, caller, call, content, source, err), content.Media)}
	case call.Whole:
		return tool.Outcome{Result: result}
	}
	return g.Trim(ctx, caller, result)
}

// Trim saves a result that is over the output limit, and gives a notice in its place. Media stays.
func (g *Gateway) Trim(ctx context.Context, caller *tool.Caller, result tool.Result) tool.Outcome {
	if g.Fits(caller, result.Get("content")) && g.Fits(caller, result.Get("structuredContent")) {
		return tool.Outcome{Result: result}
	}
	content := g.contentOf(caller, result)
	if g.Fits(caller, []byte(content.Text)) && g.Fits(caller, content.Structured) {
		return tool.Outcome{Result: result}
	}
	source, err := g.save(ctx, caller, content)
	if err != nil {
		return tool.Outcome{Result: result} // too large is better than lost
	}
	notice := shape.Notice(source.ID, content.Plain(), content.Value(), howToGoOn(caller.Face, source.ID))
	return tool.Outcome{Result: inPlaceOf(result, notice, content.Media), Saved: true}
}

// contentOf takes a result apart. Blocks that a model reads as text, such as a file embedded as a
// resource, count as its text if they take it over the limit: they must not slip by as media.
func (g *Gateway) contentOf(caller *tool.Caller, result tool.Result) tool.Content {
	content := result.Content()
	if len(content.Media) == 0 {
		return content
	}
	folded := tool.Content{Structured: content.Structured}
	var parts []string
	add := func(heading, text string) {
		if value := (tool.Content{Text: text}).Value(); folded.Structured == nil && (value.Kind() == '{' || value.Kind() == '[') {
			folded.Structured = value
		}
		parts = append(parts, heading+text)
	}
	if content.Text != "" {
		add("", content.Text)
	}
	for _, block := range content.Media {
		fields := rawjson.Members(block)
		switch resource := fields.Object("resource"); {
		case fields.Text("type") == "resource_link":
			parts = append(parts, string(block))
		case resource.Get("text") != nil:
			add(resource.Text("uri")+"\n", resource.Text("text"))
		default:
			folded.Media = append(folded.Media, block)
		}
	}
	if folded.Text = strings.Join(parts, "\n"); len(folded.Media) == len(content.Media) || g.Fits(caller, []byte(folded.Text)) {
		return content
	}
	return folded
}

// inPlaceOf gives a result another text, and keeps what the caller needs beside it, such as the link to an API's next page.
func inPlaceOf(result tool.Result, text rawjson.Value, media []rawjson.Value) tool.Result {
	return tool.NewResult(string(text), media...).AsError(result.IsError()).WithHeaders(result.Headers())
}

func howToGoOn(face tool.Face, id string) string {
	switch face {
	case tool.FaceCLI:
		return fmt.Sprintf("Too large, so it was saved. Go on with `toolwell output shape %[1]s --want SHAPE --where WORDS --limit N`, "+
			"`toolwell output find %[1]s TEXT` or `toolwell output read %[1]s OFFSET LENGTH`.", id)
	case tool.FaceAPI, tool.FaceChat:
		return fmt.Sprintf(`Too large, so it was saved. Call the tool output_shape {id, want?, where?, limit?}, `+
			`output_find {id, query} or output_read {id, offset?, length?}. The id is %q.`, id)
	case tool.FaceDiscover:
		return fmt.Sprintf(`Too large, so it was saved. Call mcp_execute_tool with server_id "output", and tool_name "shape" {id, want?, where?, limit?}, `+
			`"find" {id, query} or "read" {id, offset?, length?}. The id is %q.`, id)
	default:
		return fmt.Sprintf("Too large, so it was saved; do not repeat the call. In execute, `await tools.output_get({id: %q})` gives the whole value: "+
			"return just the part that you need. Or use tools.output_find({id, query}) or tools.output_read({id, offset, length}).", id)
	}
}

func (g *Gateway) save(ctx context.Context, caller *tool.Caller, content tool.Content) (tool.OutputRef, error) {
	output := store.Output{Text: []byte(content.Text), Structured: content.Structured}
	hash := sha256.New()
	hash.Write(output.Text)
	hash.Write([]byte{0})
	hash.Write(output.Structured)
	output.ID = hex.EncodeToString(hash.Sum(nil)[:8])
	return tool.NewOutputRef(output.ID, content.Plain()), g.store.PutOutput(ctx, caller.Name, output)
}

func (g *Gateway) load(ctx context.Context, caller *tool.Caller, id string) (tool.Content, error) {
	output, err := g.store.Output(ctx, caller.Name, id)
	if err != nil {
		return tool.Content{}, err
	}
	if output == nil {
		return tool.Content{}, tool.Errorf(tool.NotFound, "there is no saved output with the id %.80q; it may have expired, so run the tool again", id)
	}
	return tool.Content{Text: string(output.Text), Structured: output.Structured}, nil
}

// shaped cuts a result down to {data, meta, source}. saveErr says why the whole could not be saved.
func (g *Gateway) shaped(ctx context.Context, caller *tool.Caller, call Call, content tool.Content, source tool.OutputRef, saveErr error) rawjson.Value {
	var envelope struct {
		Data          rawjson.Value   `json:"data,omitzero"`
		ShapedPayload *tool.OutputRef `json:"shapedPayload,omitzero"`
		Meta          shape.Meta      `json:"meta"`
		Source        *tool.OutputRef `json:"source,omitzero"`
	}
	envelope.Data, envelope.Meta = call.Shape.Apply(content.Value())
	if envelope.Source = &source; saveErr != nil {
		envelope.Source = nil
		envelope.Meta.Notes = append(envelope.Meta.Notes, "The whole result could not be saved: "+saveErr.Error())
	}
	if !call.Whole && !g.Fits(caller, envelope.Data) {
		if saved, err := g.save(ctx, caller, tool.Content{Structured: envelope.Data}); err == nil {
			envelope.Data, envelope.ShapedPayload = nil, &saved
			envelope.Meta.Notes = append(envelope.Meta.Notes, howToGoOn(caller.Face, saved.ID))
		}
	}
	return rawjson.Marshal(envelope)
}
