package quickjs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// maxStack turns deep recursion into a RangeError, at about 2,000 frames, before it can trap.
const maxStack = 512 << 10

// ErrOutOfMemory stops a VM that has no room for a value that is passed in or out.
var ErrOutOfMemory = errors.New("out of memory")

// Exception stops a VM in which JavaScript threw and nothing caught it. A full heap ends this way
// too, since this build lets no script catch that.
type Exception struct{ Text, Stack string }

func (e *Exception) Error() string { return e.Text }

// Unwrap gives [ErrOutOfMemory] for a full heap, or a string longer than any heap could hold.
func (e *Exception) Unwrap() error {
	if strings.HasPrefix(e.Text, "InternalError: out of memory") || e.Text == "InternalError: string too long" {
		return ErrOutOfMemory
	}
	return nil
}

// Embedder is what a VM calls, always on the goroutine that called the VM.
type Embedder interface {
	// Poll runs before Serve, and about every millisecond of computing. It must not run JavaScript
	// or make values. An error stops the VM.
	Poll() error
	// Serve answers a call of [VM.HostFunction].
	Serve(Args) Value
	// Rejected is called for a rejection that has no handler, and again if the promise gets a
	// handler later. It owns both values.
	Rejected(promise, reason Value, handled bool)
}

// Args are the arguments of a call from JavaScript, as text. Missing ones are empty.
type Args [4][]byte

// VM is one JavaScript realm in a memory of its own, for one goroutine at a time.
//
// A VM's first error is final: from then on its methods do nothing, and [VM.Err] gives the error.
type VM struct {
	embedder Embedder
	ctx      context.Context // carries this VM to the imported functions
	module   api.Module
	memory   linearMemory
	heap     int
	started  time.Time
	err      error

	idle      map[string]api.Function // an api.Function is not re-entrant, so one in use is taken out
	scratch   uint32                  // room for a length that the guest writes back
	undefined Value
	throws    throwLog
	marked    image
}

// NewVM starts a VM, which the caller must close.
func (r *Runtime) NewVM(embedder Embedder) (*VM, error) {
	memory, err := reserveMemory(r.memorySize())
	if err != nil {
		return nil, fmt.Errorf("reserving memory: %w", err)
	}
	vm := &VM{embedder: embedder, memory: memory, heap: r.heap, started: time.Now(), idle: map[string]api.Function{}}
	vm.ctx = context.WithValue(context.Background(), vmKey{}, vm)
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return memory })
	vm.module, err = r.wazero.InstantiateModule(experimental.WithMemoryAllocator(vm.ctx, allocator), r.module,
		wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, errors.Join(err, memory.release())
	}
	vm.call("_initialize")
	if vm.call("qjs_init") != 0 {
		vm.Stop(ErrOutOfMemory)
	}
	vm.call("qjs_set_memory_limit", u32(r.heap))
	vm.call("qjs_set_max_stack_size", maxStack)
	vm.call("qjs_set_promise_rejection_handler", 1)
	vm.scratch = vm.malloc(4)
	vm.undefined = vm.Undefined()
	vm.watchThrows()
	return vm, nil
}

// Free does nothing: [VM.Close] releases the memory, which wazero would not after a failed start.
func (linearMemory) Free() {}

// Close frees the VM with every value in it.
func (vm *VM) Close() error {
	return errors.Join(vm.module.Close(context.Background()), vm.memory.release())
}

// Err returns what stopped the VM, or nil.
func (vm *VM) Err() error { return vm.err }

// Stop ends the VM with err, unless err is nil or the VM has stopped already.
func (vm *VM) Stop(err error) {
	if vm.err == nil {
		vm.err = err
	}
}

// FilledHeap reports whether the VM has at some time used about all of its heap.
func (vm *VM) FilledHeap() bool { return int(vm.module.Memory().Size()) >= vm.heap }

// RunJobs runs promise reactions until none is left.
func (vm *VM) RunJobs() {
	for vm.call("qjs_is_job_pending") != 0 {
		const threw = 1<<32 - 1
		if vm.call("qjs_execute_pending_job") == threw {
			vm.stopWithException()
		}
		vm.noteThrow()
	}
}

// Must returns v, but stops the VM if v is an exception.
func (vm *VM) Must(v Value) Value {
	if vm.call("qjs_is_exception", uint32(v)) != 0 {
		vm.stopWithException()
	}
	return v
}

func (vm *VM) stopWithException() {
	vm.call("qjs_set_memory_limit", 0) // reading the exception takes some memory
	thrown := vm.value("qjs_get_exception")
	exception := &Exception{Text: string(vm.text(thrown))}
	if vm.call("qjs_is_error", uint32(thrown)) != 0 {
		exception.Stack = string(vm.text(vm.Get(thrown, "stack")))
	}
	vm.Stop(exception)
}

// call runs one of the module's exports, whose parameters and result are all 32 bits wide.
func (vm *VM) call(export string, args ...uint32) uint32 {
	if vm.err != nil {
		return 0
	}
	function := vm.idle[export]
	if function == nil {
		function = vm.module.ExportedFunction(export)
	}
	stack := make([]uint64, max(len(args), 1))
	for i, arg := range args {
		stack[i] = uint64(arg)
	}
	vm.idle[export] = nil
	err := function.CallWithStack(vm.ctx, stack)
	vm.idle[export] = function
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n") // the rest is a wasm stack trace
		vm.Stop(errors.New(cause))
	}
	if vm.err != nil {
		return 0
	}
	return u32(stack[0])
}

// alloc calls an export that returns null when memory has run out.
func (vm *VM) alloc(export string, args ...uint32) uint32 {
	address := vm.call(export, args...)
	if address == 0 {
		vm.Stop(ErrOutOfMemory)
	}
	return address
}

func (vm *VM) malloc(size int) uint32 {
	if size > len(vm.memory) {
		vm.Stop(ErrOutOfMemory)
	}
	return vm.alloc("wasm_malloc", u32(size))
}

func (vm *VM) free(address uint32) { vm.call("wasm_free", address) }

// copyIn returns the address of a copy of data with a zero byte after it. The caller frees it.
func (vm *VM) copyIn(data []byte) uint32 {
	address := vm.malloc(len(data) + 1)
	if vm.err == nil {
		vm.module.Memory().Write(address, data)
		vm.module.Memory().WriteByte(address+u32(len(data)), 0)
	}
	return address
}

// copyOut returns a copy of the bytes at address, whose count the guest has left in vm.scratch.
func (vm *VM) copyOut(address uint32) []byte {
	if vm.err != nil {
		return nil
	}
	view, _ := vm.module.Memory().Read(address, vm.readUint32(vm.scratch))
	return append([]byte(nil), view...)
}

func (vm *VM) readUint32(address uint32) uint32 {
	n, _ := vm.module.Memory().ReadUint32Le(address)
	return n
}
