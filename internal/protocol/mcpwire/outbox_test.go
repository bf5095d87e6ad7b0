package mcpwire

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
)

func TestStalledReaderHoldsUpOnlyThoseWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		outbox := NewOutbox(writer)
		outbox.Post([]byte("a"))
		synctest.Wait()

		ctx, cancel := context.WithCancel(t.Context())
		withdrawn := make(chan error)
		go func() { withdrawn <- outbox.Send(ctx, []byte("never")) }()
		synctest.Wait()
		cancel()
		if err := <-withdrawn; !errors.Is(err, context.Canceled) {
			t.Errorf("Send = %v", err)
		}
		if !outbox.Post(make([]byte, maxBacklog+1)) || outbox.Post([]byte("dropped")) {
			t.Error("the backlog is not bounded as stated")
		}
		go func() {
			if err := outbox.Send(t.Context(), []byte("z")); err != nil {
				t.Error(err)
			}
			writer.Close()
		}()
		if all, _ := io.ReadAll(reader); len(all) != maxBacklog+3 || all[0] != 'a' || all[len(all)-1] != 'z' {
			t.Errorf("read %d bytes", len(all))
		}
		if err := outbox.Send(t.Context(), []byte("late")); !errors.Is(err, ErrNotWritten) {
			t.Errorf("Send after the end = %v", err)
		}
		outbox.Close()
	})
}

func TestQueueWaitsOnlyForItsOwnBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		outbox := NewOutbox(writer)
		outbox.Post([]byte("a"))
		synctest.Wait()
		outbox.Post(make([]byte, 2*maxBacklog))
		for range 2 { // the room comes back once the frames are read
			queued := 0
			go func() {
				for _, size := range []int{maxBacklog, 1, 1} {
					if err := outbox.Queue(t.Context(), make([]byte, size)); err != nil {
						t.Error(err)
					}
					queued++
				}
				outbox.Post([]byte("z"))
			}()
			synctest.Wait()
			if queued != 2 {
				t.Errorf("%d frames were queued without a reader, want 2", queued)
			}
			for part := make([]byte, 1<<20); part[0] != 'z'; {
				if _, err := reader.Read(part); err != nil {
					t.Fatal(err)
				}
			}
			outbox.Post([]byte("a"))
			synctest.Wait()
		}
		reader.Close()
		outbox.Close()
	})
}
