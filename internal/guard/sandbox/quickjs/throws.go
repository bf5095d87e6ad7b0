package quickjs

import "encoding/binary"

// throwLog keeps the stack trace of the latest uncaught throw. QuickJS records one even when the
// thrown value is not an Error, but keeps the oldest until somebody takes it.
type throwLog struct {
	request uint32 // the variadic arguments of js_std_cmd: the context, and where to put the trace
	taken   Value  // where js_std_cmd puts the trace
	latest  Value
}

func (vm *VM) watchThrows() {
	log := &vm.throws
	log.taken, log.latest = vm.Undefined(), vm.Undefined()
	request := binary.LittleEndian.AppendUint32(nil, vm.call("qjs_get_context_ptr"))
	log.request = vm.copyIn(binary.LittleEndian.AppendUint32(request, uint32(log.taken)))
}

func (vm *VM) noteThrow() {
	const takeErrorBacktrace = 2
	log := &vm.throws
	vm.call("js_std_cmd", takeErrorBacktrace, log.request)
	if vm.call("qjs_is_string", uint32(log.taken)) != 0 {
		vm.Free(log.latest)
		log.latest, log.taken = log.taken, vm.Undefined()
		vm.module.Memory().WriteUint32Le(log.request+4, uint32(log.taken))
	}
}

// LastThrow returns the stack trace of the latest throw that left a function or job uncaught.
func (vm *VM) LastThrow() string { return string(vm.text(vm.throws.latest)) }
