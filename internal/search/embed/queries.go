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
	// An endpoint in trouble gets one request at a time, probePause apart, and is waited for only probePatience.
	probePause    = time.Second
	probePatience = 100 * time.Millisecond
)

var errSlow = fmt.Errorf("the endpoint did not answer within %s", embeddingPatience)

// queryVectors holds the vectors of recent queries, in memory only, and knows how the endpoint is doing.
type queryVectors struct {
	byText sync.Map // of *llm.Vector
	count  atomic.Int64
	// trouble is the last request, if the endpoint has failed or been slow and not been well since.
	trouble atomic.Pointer[failedRequest]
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
	request, patience, cause := newTask(), embeddingPatience, errSlow
	if last := q.trouble.Load(); last != nil {
		patience, cause = probePatience, last.cause
		if !last.isDone() || time.Since(last.ended) < probePause || !q.trouble.CompareAndSwap(last, &failedRequest{request, cause}) {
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
			q.trouble.Store(&failedRequest{request, err})
		case time.Since(request.began) > embeddingPatience:
			q.trouble.Store(&failedRequest{request, errSlow})
		default:
			q.trouble.Store(nil)
		}
		request.end(err)
	}()
	if !request.wait(ctx, patience) {
		if patience == embeddingPatience && !errors.Is(ctx.Err(), context.Canceled) {
			q.trouble.CompareAndSwap(nil, &failedRequest{request, errSlow})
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
