package sandbox

import (
	"slices"
	"sort"
	"time"
)

type timer struct {
	id  string
	due time.Time
}

// timers are a snippet's pending timers, in the order in which they fire.
type timers []timer

func (ts *timers) add(id string, due time.Time) {
	at := sort.Search(len(*ts), func(i int) bool { return (*ts)[i].due.After(due) })
	*ts = slices.Insert(*ts, at, timer{id, due})
}

func (ts *timers) remove(id string) {
	*ts = slices.DeleteFunc(*ts, func(t timer) bool { return t.id == id })
}

func (ts *timers) next() (due time.Time, ok bool) {
	if len(*ts) == 0 {
		return time.Time{}, false
	}
	return (*ts)[0].due, true
}

func (ts *timers) pop() (id string) {
	id, *ts = (*ts)[0].id, (*ts)[1:]
	return id
}
