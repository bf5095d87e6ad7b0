//go:build unix

package quickjs

import "syscall"

// linearMemory lives outside Go's heap: it grows without copying, costs only the pages that were
// touched, and goes back to the system as soon as a VM closes.
type linearMemory []byte

func reserveMemory(size int) (linearMemory, error) {
	return syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
}

func (m linearMemory) Reallocate(size uint64) []byte { return m[:size] }

func (m linearMemory) release() error { return syscall.Munmap(m) }
