package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/state/audit"
)

// Audit returns the entries that match a filter, newest first.
func (c *Client) Audit(ctx context.Context, filter url.Values) ([]audit.Entry, error) {
	return request[[]audit.Entry](ctx, c, c.starting, http.MethodGet, "/audit?"+filter.Encode(), nil)
}

// FollowAudit gives the last entries that match, oldest first, and then each new one.
func (c *Client) FollowAudit(ctx context.Context, filter url.Values, take func(audit.Entry) error) error {
	return c.eachLine(ctx, http.MethodGet, "/audit?follow&"+filter.Encode(), nil, func(line []byte) error {
		var entry audit.Entry
		if err := rawjson.Unmarshal(line, &entry); err != nil {
			return err
		}
		return take(entry)
	})
}

// Stats sums up the usage since a time, or for a span such as "7d".
func (c *Client) Stats(ctx context.Context, since string) (audit.Stats, error) {
	return request[audit.Stats](ctx, c, c.starting, http.MethodGet, "/stats?since="+url.QueryEscape(since), nil)
}
