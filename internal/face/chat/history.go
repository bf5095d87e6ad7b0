package chat

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// A caller that runs one of its own tools comes back with only the messages that it was sent, which lack
// Toolwell's calls. Toolwell stores the missing messages as a memory and puts them back, so that the model
// does not repeat the calls. The memory's name is prefixed to the id of the caller's first call, since a
// model's own ids are not unique.

const memoryPrefix = "chat-"

// maxInstructions is how many characters of one server's instructions the model is sent.
const maxInstructions = 4000

// cutMemory removes a memory's name from the call id in a member. It returns the changed object and the
// name, or nil if the id has no such prefix.
func cutMemory(fields rawjson.Object, member string) (_ rawjson.Value, memory string) {
	memory, id, joined := strings.Cut(fields.Text(member), "_")
	if !joined || !strings.HasPrefix(memory, memoryPrefix) {
		return nil, ""
	}
	return fields.With(member, rawjson.String(id)).Value(), memory
}

// prepare makes the first request's tools and messages.
func (c *conversation) prepare(ctx context.Context) (err error) {
	if c.offer, err = c.newOffer(); err != nil {
		return err
	}
	for _, message := range rawjson.Elements(c.request.Get("messages")) {
		whole, err := c.restore(ctx, message)
		if err != nil {
			return tool.Errorf(tool.NoDatabase, "the conversation's earlier tool calls could not be read, so nothing was sent; try again")
		}
		c.messages = append(c.messages, whole...)
	}
	c.addInstructions()
	return nil
}

// restore returns the messages that the model should see in place of one of the caller's messages.
func (c *conversation) restore(ctx context.Context, message rawjson.Value) ([]rawjson.Value, error) {
	fields := rawjson.Members(message)
	if answer, _ := cutMemory(fields, "tool_call_id"); answer != nil {
		message = answer
	} else if calls := rawjson.Elements(fields.Get("tool_calls")); calls != nil {
		if call, memory := cutMemory(rawjson.Members(calls[0]), "id"); call != nil {
			if remembered, err := c.Recall(ctx, memory); remembered != nil || err != nil {
				return rawjson.Elements(remembered), err
			}
			calls[0] = call // the memory has been evicted
			message = fields.With("tool_calls", rawjson.Array(calls...)).Value()
		}
	}
	return []rawjson.Value{message}, nil
}

// remember stores the messages that the caller has not seen, and returns the call with the memory's name in
// its id.
func (c *conversation) remember(ctx context.Context, call rawjson.Value) rawjson.Value {
	if c.unseen == 1 {
		return call
	}
	memory, fields := memoryPrefix+rand.Text(), rawjson.Members(call)
	if c.Remember(ctx, memory, rawjson.Array(c.messages[len(c.messages)-c.unseen:]...)) != nil {
		c.note("The tool calls so far could not be remembered, so the model may repeat them.")
		return call
	}
	return fields.With("id", rawjson.String(memory+"_"+fields.Text("id"))).Value()
}

// addInstructions adds the servers' instructions to the first system message, which it creates if need be.
func (c *conversation) addInstructions() {
	var sections []string
	for _, server := range c.Servers {
		if server.Instructions != "" {
			sections = append(sections, "Instructions of the MCP server "+server.Name+":\n"+tool.Abridge(strings.TrimSpace(server.Instructions), maxInstructions))
		}
	}
	at := slices.IndexFunc(c.messages, func(message rawjson.Value) bool {
		role := rawjson.Members(message).Text("role")
		return role == "system" || role == "developer"
	})
	if at < 0 && (c.System != "" || sections != nil) {
		c.messages, at = slices.Insert(c.messages, 0, rawjson.Marshal(map[string]string{"role": "system", "content": c.System})), 0
	}
	if sections == nil {
		return
	}
	system, text := rawjson.Members(c.messages[at]), strings.Join(sections, "\n\n")
	content := rawjson.String(strings.TrimPrefix(system.Text("content")+"\n\n"+text, "\n\n"))
	if parts := rawjson.Elements(system.Get("content")); parts != nil {
		content = rawjson.Array(append(parts, tool.TextBlock(text))...)
	}
	c.messages[at] = system.With("content", content).Value()
}
