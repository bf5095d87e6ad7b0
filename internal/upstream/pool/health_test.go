package pool

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestBackOffDoublesUpToAMinuteAndIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h health
		crash := func() (seconds int) {
			h.crashed(errors.New("boom"))
			for ; h.checkBackoff("name") != nil; seconds++ {
				time.Sleep(time.Second)
			}
			return seconds
		}
		var waits []int
		for range 10 {
			waits = append(waits, crash())
		}
		time.Sleep(2 * failureTTL)
		if waits = append(waits, crash()); !slices.Equal(waits, []int{0, 0, 1, 2, 4, 8, 16, 32, 60, 60, 0}) {
			t.Errorf("it waited %v seconds", waits)
		}
	})
}
