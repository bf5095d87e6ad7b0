package client

import (
	"context"
	"errors"
	"net/http"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
)

// Message is one message of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Chat sends messages to an LLMClient. It calls take with the completion or, with stream, with each chunk.
func (c *Client) Chat(ctx context.Context, name string, messages []Message, stream bool, take func(rawjson.Value) error) error {
	response, err := c.send(ctx, c.starting, http.MethodPost, apitypes.ChatPrefix+"chat/completions", nil, map[string]any{"model": name, "messages": messages, "stream": stream})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if !stream {
		var completion rawjson.Value
		if err := read(response, &completion); err != nil {
			return err
		}
		return take(completion)
	}
	for events := mcpwire.NewEventReader(response.Body); ; {
		event, err := events.Next()
		if err != nil {
			return lost(err)
		} else if string(event.Data) == "[DONE]" {
			return nil
		} else if failure := rawjson.View(event.Data).Get("error.message"); failure.Exists() {
			return errors.New(failure.Str)
		} else if err := take(event.Data); err != nil {
			return err
		}
	}
}
