package api

import (
	"context"
	"time"

	"github.com/toolwell/toolwell/internal/service/identity"
)

// watch ends a request whose token is revoked, and closes its streams when that expires or the server drains.
func (a *API) watch(x *exchange, p identity.Pass) (stop func()) {
	const begin = 100 * time.Millisecond // most requests are over by then
	ctx, cancel := context.WithCancel(x.Context())
	closing := make(chan struct{})
	x.Request, x.closing = x.WithContext(ctx), closing
	timer := time.AfterFunc(begin, func() {
		open := context.Background()
		if x.host.Team != nil {
			open = x.host.Team.Serving
		}
		if !p.Expiry.IsZero() {
			var release func()
			open, release = context.WithDeadline(open, p.Expiry)
			defer release()
		}
		defer context.AfterFunc(open, func() { close(closing) })()
		for ctx.Err() == nil {
			changed := a.Gateway.Finder.Changed()
			if p.Revoked() {
				cancel()
			}
			select {
			case <-changed:
			case <-a.Closed:
				cancel()
			case <-ctx.Done():
			}
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}

// endless returns the context of a reply that would otherwise never end.
func (x exchange) endless() (context.Context, func()) {
	ctx, cancel := context.WithCancel(x.Context())
	go func() {
		defer cancel()
		select {
		case <-x.closing:
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
