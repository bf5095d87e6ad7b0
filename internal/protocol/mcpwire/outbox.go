package mcpwire

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
)

// maxBacklog is how far a reader may fall behind before [Outbox.Post] drops frames, and how far
// behind on the frames of [Outbox.Queue] before that waits.
const maxBacklog = 8 << 20

// maxBatch is how many bytes of small frames are joined into one write.
const maxBatch = 16 << 10

// ErrNotWritten says that a frame did not reach the other side whole, so it cannot have acted on it.
var ErrNotWritten = errors.New("the message was not sent")

// Outbox writes frames in order, so that a stalled reader blocks only the callers of [Outbox.Send].
type Outbox struct {
	w io.Writer
	// direct, if not nil, writes a small frame at once, which avoids waking another goroutine.
	direct func([]byte) int

	mu      sync.Mutex
	queue   []*frame
	backlog int
	owed    int // the part of backlog that is queued frames
	writing bool
	broken  bool
	writer  sync.WaitGroup
}

// delivery says which method added a frame.
type delivery int

const (
	posted delivery = iota
	queued
	awaited
)

type frame struct {
	delivery delivery
	parts    [][]byte
	size     int
	written  chan error // nil if nobody waits
	begun    bool
}

// Size returns the total length of parts.
func Size(parts [][]byte) (size int) {
	for _, part := range parts {
		size += len(part)
	}
	return size
}

// NewOutbox writes to w.
func NewOutbox(w io.Writer) *Outbox { return &Outbox{w: w, direct: directWriter(w)} }

// Post queues a frame that nobody waits for, and reports whether it did. It drops the frame if the
// reader is gone or far behind.
func (o *Outbox) Post(data []byte) bool {
	_, accepted := o.add([][]byte{data}, posted)
	return accepted
}

// Queue queues a frame that must not be dropped. It waits as [Outbox.Send] does only if the reader is far behind
// on such frames, so other frames, however large, do not hold up the caller.
func (o *Outbox) Queue(ctx context.Context, parts ...[]byte) error {
	return o.deliver(ctx, parts, queued)
}

// Send waits until a frame, which may have parts, is written. If ctx ends before writing begins, the frame is dropped.
func (o *Outbox) Send(ctx context.Context, parts ...[]byte) error {
	return o.deliver(ctx, parts, awaited)
}

func (o *Outbox) deliver(ctx context.Context, parts [][]byte, how delivery) error {
	f, accepted := o.add(parts, how)
	if !accepted {
		return ErrNotWritten
	} else if f == nil || f.written == nil {
		return nil
	}
	select {
	case err := <-f.written:
		return err
	case <-ctx.Done():
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := slices.Index(o.queue, f); i >= 0 && !f.begun {
		o.queue = slices.Delete(o.queue, i, i+1)
		o.backlog -= f.size
	}
	return ctx.Err()
}

// Close refuses further frames, and waits until those queued are written or have failed.
func (o *Outbox) Close() {
	o.mu.Lock()
	o.broken = true
	o.mu.Unlock()
	o.writer.Wait()
}

// add queues a frame and returns it, or returns nil if the frame was written at once.
func (o *Outbox) add(parts [][]byte, how delivery) (_ *frame, accepted bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.broken || how == posted && o.backlog > maxBacklog {
		return nil, false
	}
	if how == queued && o.owed > maxBacklog {
		how = awaited
	}
	size, sent := Size(parts), 0
	if !o.writing && o.direct != nil && size <= maxBatch {
		sent = o.direct(parts[0])
		if sent == size {
			return nil, true
		}
	}
	f := &frame{delivery: how, parts: slices.Clone(parts), size: size - sent, begun: sent > 0}
	f.parts[0] = parts[0][sent:]
	if how == awaited {
		f.written = make(chan error, 1)
	}
	if how == queued {
		o.owed += f.size
	}
	o.queue = append(o.queue, f)
	o.backlog += f.size
	if !o.writing {
		o.writing = true
		o.writer.Go(o.drain)
	}
	return f, true
}

func (o *Outbox) drain() {
	var failure error
	for batch := o.next(false); batch != nil; batch = o.next(failure != nil) {
		var parts net.Buffers
		for _, f := range batch {
			parts = append(parts, f.parts...)
		}
		if len(batch) > 1 {
			parts = net.Buffers{slices.Concat(parts...)}
		}
		var sent int64
		if failure == nil {
			var err error
			if sent, err = parts.WriteTo(o.w); err != nil {
				failure = errors.Join(ErrNotWritten, err)
			}
		}
		for _, f := range batch {
			sent -= int64(f.size)
			if f.written != nil && sent >= 0 {
				f.written <- nil
			} else if f.written != nil {
				f.written <- failure
			}
		}
	}
}

// next removes from the queue the frames for one write.
func (o *Outbox) next(failed bool) []*frame {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.broken = o.broken || failed
	if len(o.queue) == 0 {
		o.writing = false
		return nil
	}
	count, size := 1, o.queue[0].size
	for ; count < len(o.queue) && size+o.queue[count].size <= maxBatch; count++ {
		size += o.queue[count].size
	}
	batch := slices.Clone(o.queue[:count])
	for _, f := range batch {
		if f.delivery == queued {
			o.owed -= f.size
		}
	}
	clear(o.queue[:count])
	o.queue, o.backlog = o.queue[count:], o.backlog-size
	return batch
}
