package sandbox

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// takeAll takes places until the owner is refused.
func takeAll(t *testing.T, ps *places, owner Owner) (taken []*place) {
	t.Helper()
	for {
		p, err := ps.take(t.Context(), owner)
		if errors.Is(err, ErrBusy) {
			return taken
		} else if err != nil {
			t.Fatal(err)
		}
		taken = append(taken, p)
	}
}

func TestGreedyOwnersLeaveRoom(t *testing.T) {
	for _, c := range []struct {
		owners []Owner
		want   []int
	}{
		{[]Owner{{"a", "ann"}, {"b", "ann"}, {"c", "ann"}}, []int{32, 16, 8}},
		{[]Owner{{"a", "ann"}, {"a", "bob"}, {"a", "cy"}, {"b", "ann"}}, []int{32, 8, 2, 11}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ps := newPlaces(DefaultLimits, 1)
			var got []int
			var all []*place
			for _, owner := range c.owners {
				taken := takeAll(t, ps, owner)
				got, all = append(got, len(taken)), append(all, taken...)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%v got %v places, want %v", c.owners, got, c.want)
			}
			for _, p := range all {
				ps.leave(p)
			}
			if ps.free != 64 || len(ps.callers)+len(ps.workspaces)+len(ps.waiting) > 0 {
				t.Errorf("something is still held: %+v", ps)
			}
		})
	}
}

func TestManyCallersOfOneWorkspaceLeaveRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ps := newPlaces(DefaultLimits, 1)
		for i := range 100 {
			takeAll(t, ps, Owner{"a", strconv.Itoa(i)})
		}
		if got := len(takeAll(t, ps, Owner{"b", "bob"})); got != 11 {
			t.Errorf("another workspace got %d places, want 11", got)
		}
	})
}

func TestFreedPlaceGoesToTheOwnerWithFewer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ps := newPlaces(DefaultLimits, 1)
		ann, bob := Owner{"a", "ann"}, Owner{"b", "bob"}
		anns := takeAll(t, ps, ann)
		takeAll(t, ps, bob)
		var annErr, bobErr error
		var waiting sync.WaitGroup
		waiting.Go(func() { _, annErr = ps.take(t.Context(), ann) })
		synctest.Wait()
		waiting.Go(func() { _, bobErr = ps.take(t.Context(), bob) })
		synctest.Wait()
		ps.leave(anns[0])
		waiting.Wait()
		if !errors.Is(annErr, ErrBusy) || bobErr != nil {
			t.Errorf("ann got %v, and bob %v", annErr, bobErr)
		}
	})
}

// compute takes a place, and uses a core for some turns of one time slice. It reports whether its own time held.
func compute(t *testing.T, ps *places, owner Owner, turns int) bool {
	p, err := ps.take(t.Context(), owner)
	if err != nil {
		t.Error(err)
		return false
	}
	defer ps.leave(p)
	c := startClock(DefaultLimits.OwnTime, p.turns)
	defer c.releaseCore()
	for range turns {
		c.shareCores(t.Context())
		time.Sleep(timeSlice)
	}
	return !c.expiresBefore(time.Now())
}

func TestWaitingForACoreIsNotOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ps := newPlaces(DefaultLimits, 1)
		var runs sync.WaitGroup
		atLimit := int(DefaultLimits.OwnTime / timeSlice)
		for _, turns := range []int{atLimit, atLimit, atLimit, atLimit + 1} {
			runs.Go(func() {
				if held := compute(t, ps, Owner{}, turns); held != (turns == atLimit) {
					t.Errorf("%d turns are within the limit: %v", turns, held)
				}
			})
		}
		runs.Wait()
	})
}

func TestOwnersTakeEqualTurnsOnTheCores(t *testing.T) {
	for _, other := range []Owner{{"a", "bob"}, {"b", "ann"}} {
		synctest.Test(t, func(t *testing.T) {
			ps := newPlaces(DefaultLimits, 1)
			var runs sync.WaitGroup
			defer runs.Wait()
			for range 32 {
				runs.Go(func() { compute(t, ps, Owner{"a", "ann"}, 50) })
			}
			synctest.Wait()
			began := time.Now()
			compute(t, ps, other, 50)
			if turns := time.Since(began) / timeSlice; turns > 100 {
				t.Errorf("%v had 50 of %d turns, want half", other, turns)
			}
		})
	}
}

func TestACallersLongSnippetsEndOneAfterAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const turns = 100
		ps, ended := newPlaces(DefaultLimits, 1), make(chan time.Time)
		last := time.Now()
		for range 24 {
			go func() {
				compute(t, ps, Owner{}, turns)
				ended <- time.Now()
			}()
		}
		for i := range 24 {
			at := <-ended
			if gap := at.Sub(last) / timeSlice; gap > 2*turns+24 {
				t.Errorf("answer %d came after %d turns without one", i, gap)
			}
			last = at
		}
	})
}
