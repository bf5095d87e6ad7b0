package admin

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/format/manifest"
	"github.com/toolwell/toolwell/internal/system/panics"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	listedAtOnce = 8
	// applyPatience is how long an apply waits for its listings.
	applyPatience = 5 * time.Second
)

// listAll lists integrations in the background, and gives the status of each as that ends.
func (a *Integrations) listAll(ctx context.Context, callers map[string]*tool.Caller) <-chan apitypes.Integration {
	statuses := make(chan apitypes.Integration, len(callers))
	go func() {
		defer close(statuses)
		var listing errgroup.Group
		listing.SetLimit(listedAtOnce)
		for name, caller := range callers {
			listing.Go(func() error {
				defer panics.Log()
				status, _ := a.Sync(ctx, caller, name) // one that has gone has no status
				statuses <- status
				return nil
			})
		}
		_ = listing.Wait()
	}()
	return statuses
}

// Refresh lists the enabled integrations that have a cacheTtl, each as its owner.
func (a *Integrations) Refresh(ctx context.Context) {
	callers := map[string]*tool.Caller{}
	for _, in := range a.snapshot().Integrations {
		if in.Enabled && in.CacheTTL != nil {
			callers[in.Name] = &tool.Caller{Principal: tool.Principal{Name: in.Owner, Role: tool.RoleAdmin}}
		}
	}
	for range a.listAll(ctx, callers) {
	}
}

// listApplied lists the enabled integrations of an apply, and warns of those that fail or are slow.
func (a *Integrations) listApplied(ctx context.Context, caller *tool.Caller, applied []apitypes.Applied) {
	callers, warnings := map[string]*tool.Caller{}, map[string]*string{}
	for i, each := range applied {
		if in := a.snapshot().Integration(each.Name); in != nil && in.Enabled && (each.Kind == string(manifest.KindMCPClient) || each.Kind == string(manifest.KindIntegration)) {
			applied[i].Warning = "it has not answered yet; `toolwell list` will show how that ends"
			callers[in.Name], warnings[in.Name] = caller, &applied[i].Warning
		}
	}
	statuses, patience := a.listAll(context.WithoutCancel(ctx), callers), time.After(applyPatience)
	for range callers {
		select {
		case status := <-statuses:
			if warning := warnings[status.Name]; warning != nil {
				*warning = status.Error
			}
		case <-patience:
			return
		}
	}
}
