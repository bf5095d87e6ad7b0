package lean

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// tick is how often the load is looked at while there is any.
	tick = 40 * time.Millisecond
	// The shares of one processor above which all are used, and below which one is again.
	widenAbove, narrowBelow = 0.85, 0.7
)

// What has happened since the last tick.
const (
	resting  = iota // nothing, and no tick is coming
	watching        // nothing
	stirred         // a stream was used
)

var (
	direct   bool // streams make their own system calls
	governor *load
)

// load keeps the process to one processor while that is enough: with another idle, each goroutine
// that becomes ready wakes a thread for it.
//
// Its ticks also make direct system calls safe. Those do not wake the runtime's monitor, which
// preempts a goroutine that runs for long. But the monitor sleeps only until the next timer it knows of.
type load struct {
	state  atomic.Int32
	wanted atomic.Bool // by [Widen], since the last tick

	mu    sync.Mutex
	timer *time.Timer
	wide  bool
	at    time.Time
	used  time.Duration
}

// Serve is for a process that does the work of calls. It must come before any stream is made.
func Serve() {
	if os.Getenv("GOMAXPROCS") == "" {
		direct, governor = true, &load{wide: true}
		governor.stir()
	}
}

// Relay is for one that only passes lines on, and so needs no preemption.
func Relay() { direct = true }

// Widen says that work has begun, or goes on, which others must not queue behind.
func Widen() {
	if l := governor; l != nil && !l.wanted.Swap(true) {
		l.stir()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.resize(true)
	}
}

func (l *load) stir() {
	if l != nil && l.state.Load() != stirred && l.state.Swap(stirred) == resting {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.schedule()
	}
}

func (l *load) look() {
	l.mu.Lock()
	defer l.mu.Unlock()
	share := float64(cpuTime()-l.used) / float64(time.Since(l.at))
	l.resize(l.wanted.Swap(false) || share > widenAbove || l.wide && share > narrowBelow)
	if l.wide || !l.state.CompareAndSwap(watching, resting) {
		l.state.Store(watching)
		l.schedule()
	}
}

// schedule sets the next tick, and then wakes the monitor so that it knows of that.
func (l *load) schedule() {
	if l.timer == nil {
		l.timer = time.AfterFunc(tick, l.look)
	}
	l.timer.Reset(tick)
	l.at, l.used = time.Now(), cpuTime()
}

func (l *load) resize(wide bool) {
	switch {
	case wide == l.wide:
	case wide:
		runtime.SetDefaultGOMAXPROCS()
	default:
		runtime.GOMAXPROCS(1)
	}
	l.wide = wide
}

// cpuTime must stay an ordinary system call, which wakes the monitor.
func cpuTime() time.Duration {
	var used unix.Timespec
	_, _, _ = unix.Syscall(unix.SYS_CLOCK_GETTIME, unix.CLOCK_PROCESS_CPUTIME_ID, uintptr(unsafe.Pointer(&used)), 0) //nolint:gosec // It is the call's own type.
	return time.Duration(used.Nano())
}
