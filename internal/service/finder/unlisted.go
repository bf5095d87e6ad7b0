package finder

import (
	"context"
	"sync"
	"time"

	"github.com/toolwell/toolwell/internal/state/catalog"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	maxConcurrentListings = 4
	// slowListing is the longest that one listing occupies a concurrency slot, and delays a tool list.
	slowListing = 5 * time.Second
	// searchWait is how long a search waits for one listing.
	searchWait = 20 * time.Second
)

// firstListing is the listing of an integration whose catalog is not known yet.
type firstListing struct {
	began   chan struct{}
	beganAt time.Time
	done    chan struct{}
	err     error
}

// listUnlisted lists the integrations that were never listed, and returns the failures. A listing that takes
// longer than maxWait continues in the background.
func (f *Finder) listUnlisted(ctx context.Context, caller *tool.Caller, integrations []*catalog.Integration, maxWait time.Duration) (failures []string) {
	listings := make([]*firstListing, len(integrations))
	for i, in := range integrations {
		if in.Listing == nil {
			listings[i] = f.beginListing(context.WithoutCancel(ctx), caller, in)
		}
	}
	for i, listing := range listings {
		if listing == nil {
			continue
		}
		if !listing.wait(ctx, maxWait) {
			failures = append(failures, integrations[i].Name+": it has not listed its tools yet; try again in a while")
		} else if listing.err != nil {
			failures = append(failures, listing.err.Error())
		}
	}
	return failures
}

func (f *Finder) beginListing(ctx context.Context, caller *tool.Caller, in *catalog.Integration) *firstListing {
	key := in.Name + " " + in.Fingerprint
	f.mu.Lock()
	defer f.mu.Unlock()
	if listing := f.listings[key]; listing != nil {
		return listing
	}
	listing := &firstListing{began: make(chan struct{}), done: make(chan struct{})}
	f.listings[key] = listing
	go func() {
		f.slots <- struct{}{}
		makeRoom := sync.OnceFunc(func() { <-f.slots })
		defer makeRoom()
		defer time.AfterFunc(slowListing, makeRoom).Stop()
		listing.beganAt = time.Now()
		close(listing.began)
		_, listing.err = f.pool.List(ctx, in, caller)
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.listings, key)
		close(listing.done)
	}()
	return listing
}

// wait reports whether the listing has ended.
func (l *firstListing) wait(ctx context.Context, maxWait time.Duration) bool {
	select {
	case <-l.began:
	case <-ctx.Done():
		return false
	}
	select {
	case <-l.done:
	case <-time.After(time.Until(l.beganAt.Add(maxWait))):
	case <-ctx.Done():
	}
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}
