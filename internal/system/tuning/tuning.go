// Package tuning adjusts Go's runtime, through documented APIs, for a process that relays large messages.
package tuning

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A heap may grow by minGarbage between collections, or by half if that is more. Go's own rule
	// would collect after every other large result, and let a large catalog take twice its size.
	minGarbage = 16 << 20
	// Memory goes back to the system once there has been no collection for this long.
	quiet = 10 * time.Second
)

// PaceCollector sets the pace after each collection, for the life of the process. It wakes nothing while that is idle.
func PaceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/forced:gc-cycles"}}
	release := time.AfterFunc(quiet, debug.FreeOSMemory)
	var pace func(forced uint64)
	pace = func(forced uint64) {
		metrics.Read(samples)
		const leastHeap = 4 << 20 // that Go counts with
		debug.SetGCPercent(int(max(50, 100*minGarbage/float64(max(samples[0].Value.Uint64(), leastHeap)))))
		if samples[1].Value.Uint64() == forced {
			release.Reset(quiet)
		}
		runtime.AddCleanup(new(*byte), pace, samples[1].Value.Uint64())
	}
	pace(0)
}
