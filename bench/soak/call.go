package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/toolwell/toolwell/internal/protocol/mcpwire"
	"github.com/toolwell/toolwell/internal/rawjson"
)

// killEvery is the mean number of calls between two disruptions.
const killEvery = 200

// route is the way by which a call reaches its tool.
type route int

const (
	direct route = iota
	viaExecuteTool
	viaSnippet
)

type call struct {
	order
	to       *upstream
	route    route
	progress bool
	// cancel withdraws the call at its first progress.
	cancel bool
}

// draw picks the crowd's next call and, now and then, an upstream to disrupt meanwhile.
func (s *soak) draw() (next call, victim *upstream) {
	dice := rand.New(rand.NewPCG(s.seed, s.lastDraw.Add(1))) //nolint:gosec // It must be repeatable.
	next.to = s.upstreams[dice.IntN(len(s.upstreams))]
	if roll := dice.IntN(100); roll < 2 {
		next.route = viaSnippet
	} else if roll < 15 {
		next.route = viaExecuteTool
	}
	roll := dice.IntN(100)
	// Of the cancelled calls, half race with their answer and half would never get one.
	next.progress, next.cancel, next.Hold = roll < 12, roll < 2, roll < 1
	if dice.IntN(killEvery) == 0 {
		victim = s.victims()[dice.IntN(len(s.victims()))]
	}
	return next, victim
}

func (c call) params() map[string]any {
	name, arguments := c.to.name+"_echo", any(c.order)
	switch c.route {
	case viaExecuteTool:
		name, arguments = "mcp_execute_tool", map[string]any{"server_id": c.to.name, "tool_name": "echo", "arguments": c.order}
	case viaSnippet:
		name, arguments = "execute", map[string]string{"code": fmt.Sprintf("return await tools.%s(%s)", name, rawjson.Marshal(c.order))}
	}
	return map[string]any{"name": name, "arguments": arguments}
}

// read returns the echo in an answer, or nil if the answer is a failure.
func (c call) read(answer mcpwire.Message) (*echo, error) {
	result := rawjson.View(answer.Result)
	if answer.Error != nil || result.Get("isError").Bool() {
		return nil, nil
	}
	value := rawjson.Value(result.Get("content.0.text").String())
	if c.route == viaExecuteTool {
		value = rawjson.Of(rawjson.View(value).Get("result"))
	}
	var got echo
	if err := rawjson.Unmarshal(value, &got); err != nil || got.Nonce != c.Nonce || got.Upstream != c.to.name || len(got.Padding) != c.Padding {
		return nil, fmt.Errorf("it got an answer that is not its own: %.300s", answer.Result)
	}
	return &got, nil
}

func (s *soak) makeInTime(ctx context.Context, from *client, lane int, c call) (*echo, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errImpatient)
	defer cancel()
	return s.make(ctx, from, lane, c)
}

// make makes a call and judges its outcome. It returns no echo for one that was cancelled, or that
// had cause to fail.
func (s *soak) make(ctx context.Context, from *client, lane int, c call) (got *echo, err error) {
	c.Nonce = s.lastNonce.Add(1)
	defer func() {
		if err != nil {
			err = fmt.Errorf("call %d of a %s client to %s: %w", c.Nonce, from.manner, c.to.name, err)
		}
	}()
	began := c.to.phase.Load()
	answer, progress, err := from.call(ctx, lane, c)
	if errors.Is(err, errWithdrawn) {
		s.tally.cancelled.Add(1)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	switch got, err = c.read(answer); {
	case err != nil:
		return nil, err
	case got == nil && !c.to.excuses(began):
		return nil, fmt.Errorf("it failed though its upstream was left alone: %.500s", answer.Line())
	case got == nil:
		s.tally.failed.Add(1)
	case c.progress && !progress:
		return nil, errors.New("its progress was lost")
	default:
		s.tally.echoed(c)
	}
	return got, nil
}
