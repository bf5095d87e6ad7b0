package quickjs

import (
	"bytes"
	"slices"
	"time"
)

const (
	blockSize = 4 << 10
	// headroom is the heap that a VM can use and still be rewound. Its memory cannot shrink.
	headroom = 512 << 10
)

var emptyBlock = make([]byte, blockSize)

// image is all the state of a VM between two calls: nothing else in the module outlasts a call that returns.
type image struct {
	blocks [][]byte
	throws throwLog
	age    time.Duration
}

// Mark remembers the VM as it is now.
func (vm *VM) Mark() {
	vm.free(vm.malloc(headroom))
	vm.marked = image{throws: vm.throws, age: time.Since(vm.born)}
	for block := range slices.Chunk(vm.memory[:vm.module.Memory().Size()], blockSize) {
		kept := emptyBlock
		if !bytes.Equal(block, emptyBlock) {
			kept = bytes.Clone(block)
		}
		vm.marked.blocks = append(vm.marked.blocks, kept)
	}
}

// Rewind puts every byte of the VM back as it was marked, so that nothing is left of what has run
// since. It reports false for one that has stopped or grown, which can only be closed.
func (vm *VM) Rewind() bool {
	if vm.err != nil || int(vm.module.Memory().Size()) != len(vm.marked.blocks)*blockSize {
		return false
	}
	for i, kept := range vm.marked.blocks {
		if block := vm.memory[i*blockSize:][:blockSize]; !bytes.Equal(block, kept) { // writing would make the system back it
			copy(block, kept)
		}
	}
	vm.throws, vm.embedder = vm.marked.throws, nil
	return true
}

// Adopt gives a rewound VM its next embedder, and sets its clock back too.
func (vm *VM) Adopt(embedder Embedder) {
	vm.embedder, vm.born = embedder, time.Now().Add(-vm.marked.age)
}
