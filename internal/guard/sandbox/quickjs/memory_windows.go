package quickjs

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// linearMemory lives outside Go's heap: it grows without copying, is committed as it grows, and
// goes back to the system as soon as a VM closes.
type linearMemory []byte

func reserveMemory(size int) (linearMemory, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil //nolint:gosec // not Go's memory
}

func (m linearMemory) Reallocate(size uint64) []byte {
	if _, err := windows.VirtualAlloc(m.address(), uintptr(size), windows.MEM_COMMIT, windows.PAGE_READWRITE); err != nil {
		return nil
	}
	return m[:size]
}

func (m linearMemory) release() error {
	return windows.VirtualFree(m.address(), 0, windows.MEM_RELEASE)
}

func (m linearMemory) address() uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(m))) //nolint:gosec // not Go's memory
}
