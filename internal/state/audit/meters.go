package audit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/toolwell/toolwell/internal/store"
)

// meter is what the usage of this process is summed by, for monitoring.
type meter struct {
	integration, outcome string
	atMost               int64
}

// Reading is the usage of one integration since this process started, with one outcome and speed.
// What belongs to no integration has no Name.
type Reading = store.UsageRow

// Readings returns all readings, by integration.
func (l *Log) Readings() []Reading {
	l.mu.Lock()
	meters := maps.Clone(l.meters)
	l.mu.Unlock()
	var readings []Reading
	for m, used := range meters {
		readings = append(readings, Reading{Name: m.integration, Outcome: m.outcome, AtMost: m.atMost, Usage: used})
	}
	slices.SortFunc(readings, func(a, b Reading) int { return cmp.Compare(a.Name, b.Name) })
	return readings
}
