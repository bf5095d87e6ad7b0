package embed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolwell/toolwell/internal/protocol/llm"
)

const (
	maxQueryVectors = 1024
	// A failing or slow endpoint gets one request at a time, probePause apart, and a search waits only
	// maxProbeWait for it.
	probePause   = time.Second
	maxProbeWait = 100 * time.Millisecond
)

var errSlow = fmt.Errorf("the endpoint did not answer within %s", maxSearchWait)

// queryVectors holds the vectors of recent queries, in memory only, and tracks the endpoint's health.
type queryVectors struct {
	byText sync.Map // of *llm.Vector
	count  atomic.Int64
	// lastFailure is the latest request if the endpoint has failed or been slow, and nil once the endpoint
	// has recovered.
	lastFailure atomic.Pointer[failedRequest]
}

type failedRequest struct {
	*task
	cause error
}

func (s *space) queryVector(ctx context.Context, text string) (*llm.Vector, error) {
	q := &s.queries
	if vector, known := q.byText.Load(text); known {
		return vector.(*llm.Vector), nil
	}
	request, maxWait, cause := newTask(), maxSearchWait, errSlow
	if last := q.lastFailure.Load(); last != nil {
		maxWait, cause = maxProbeWait, last.cause
		if !last.isDone() || time.Since(last.ended) < probePause || !q.lastFailure.CompareAndSwap(last, &failedRequest{request, cause}) {
			return nil, cause
		}
	}
	var vectors []*llm.Vector
	go func() {
		var err error
		if vectors, err = s.embed([]string{text}); err == nil {
			q.keep(text, vectors[0])
		}
		switch {
		case err != nil:
			q.lastFailure.Store(&failedRequest{request, err})
		case time.Since(request.began) > maxSearchWait:
			q.lastFailure.Store(&failedRequest{request, errSlow})
		default:
			q.lastFailure.Store(nil)
		}
		request.end(err)
	}()
	if !request.wait(ctx, maxWait) {
		if maxWait == maxSearchWait && !errors.Is(ctx.Err(), context.Canceled) {
			q.lastFailure.CompareAndSwap(nil, &failedRequest{request, errSlow})
		}
		return nil, cause
	}
	if request.err != nil {
		return nil, request.err
	}
	return vectors[0], nil
}

func (q *queryVectors) keep(text string, vector *llm.Vector) {
	if q.count.Add(1)%maxQueryVectors == 0 {
		q.byText.Clear()
	}
	q.byText.Store(text, vector)
}
