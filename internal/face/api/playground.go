package api

import (
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/face/code"
	"github.com/toolwell/toolwell/internal/tool"
)

func (a *API) playground(x exchange) (any, error) {
	var snippet apitypes.ExecuteRequest
	if err := x.decode(&snippet); err != nil {
		return nil, err
	}
	var trace code.Trace
	began := time.Now()
	outcome := a.Snippets.Run(x.Context(), x.caller, code.Snippet{Code: snippet.Code, Whole: snippet.Full, Trace: &trace})
	content := outcome.Content()
	text := strings.TrimSuffix(content.Text, "\n\nconsole output:\n"+strings.TrimSuffix(trace.Console, "\n"))
	return apitypes.PlaygroundRun{
		Result: tool.NewResult(text, content.Media...).AsError(outcome.IsError()).Value(), Saved: outcome.Saved,
		Console: trace.Console, Steps: trace.Steps, MS: time.Since(began).Seconds() * 1000, ToolBytes: trace.Bytes, SentBytes: len(content.Text),
	}, nil
}
