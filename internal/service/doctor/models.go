package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/protocol/llm"
	"github.com/toolwell/toolwell/internal/rawjson"
)

const embeddingsTimeout = time.Minute

// models sends the smallest real request to each model that is set.
func (e examination) models(ctx context.Context) (found []apitypes.Finding) {
	for _, m := range []struct {
		llm.Model
		prefix, nameSetting string
		try                 func(context.Context, llm.Endpoint) error
	}{
		{e.snapshot.Settings.Model, "model", "model", tryChat},
		{e.snapshot.Settings.Embeddings, "embeddings", "embeddings-model", tryEmbeddings},
	} {
		f := apitypes.Finding{Check: "model", Subject: m.prefix + "-url"}
		_, stored := e.snapshot.Secrets[m.Secret]
		switch {
		case m.URL == "" && m.Name == "":
			continue
		case m.URL == "":
			f = f.Warn("it is not set, so "+m.Name+" is never asked", "toolwell settings "+f.Subject+" URL")
		case m.Secret != "" && !stored:
			f = f.Fail("there is no secret named "+m.Secret, "toolwell secret set "+m.Secret)
		default:
			f = f.Fine(m.URL + " answers")
			if err := m.try(ctx, e.snapshot.Model(m.Model)); err != nil {
				f = f.Fail(err.Error(), fmt.Sprintf("start it, or correct the settings %s-url, %s and %[1]s-secret; `toolwell settings %[1]s-url ''` turns it off", m.prefix, m.nameSetting))
			}
		}
		found = append(found, f)
	}
	return found
}

// tryChat offers a function, so that a model without function calling fails the check.
func tryChat(ctx context.Context, chat llm.Endpoint) error {
	_, err := chat.Ask(ctx, "Call the function.", "Ping.", []llm.Function{{Name: "ping", Description: "Answer a ping."}})
	return err
}

func tryEmbeddings(ctx context.Context, embeddings llm.Endpoint) error {
	ctx, cancel := context.WithTimeoutCause(ctx, embeddingsTimeout, fmt.Errorf("no answer within %s", embeddingsTimeout))
	defer cancel()
	reply, err := embeddings.Post(ctx, "/embeddings", map[string]any{"model": embeddings.Name, "input": []string{"ping"}})
	if err == nil && !rawjson.View(reply).Get("data.0.embedding.0").Exists() {
		return fmt.Errorf("%s answered without a vector", embeddings.URL)
	}
	return err
}
