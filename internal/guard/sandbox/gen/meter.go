package main

import (
	"errors"
	"fmt"
	"slices"
)

// meter rewrites a module so that it calls its import host_interrupt at short intervals, and traps
// when that returns anything but zero.
//
// Each turn of a loop burns one unit of fuel, and memory.copy and memory.fill one for every 64
// bytes. New globals and the one new function go last, so that no existing index moves.
func meter(wasm []byte) ([]byte, error) {
	order, sections := splitSections(wasm)
	imports, interrupt, err := findImport(sections[importSection], "host_interrupt")
	if err != nil {
		return nil, err
	}
	fuel := entryCount(sections[globalSection])
	length := fuel + 1
	refuel := imports + entryCount(sections[functionSection])

	fullTank := []byte{opI32Const, 0x80, 0x80, 0x04} // 65,536
	burn := func(amount ...[]byte) []byte {
		return slices.Concat(
			op(opGlobalGet, fuel), slices.Concat(amount...), []byte{opI32Sub}, op(opGlobalSet, fuel),
			op(opGlobalGet, fuel), []byte{opI32Const, 0, opI32LeS, opIf, noResult}, op(opCall, refuel), []byte{opEnd})
	}
	perTurn := burn([]byte{opI32Const, 1})
	perLength := slices.Concat( // the length is on top of the stack, and has to stay there
		op(opGlobalSet, length),
		burn(op(opGlobalGet, length), []byte{opI32Const, 6, opI32ShrU}),
		op(opGlobalGet, length))
	refuelBody := slices.Concat(
		[]byte{0}, // no locals
		fullTank, op(opGlobalSet, fuel),
		op(opCall, interrupt), []byte{opIf, noResult, opUnreachable, opEnd, opEnd})

	code := reader{data: sections[codeSection]}
	bodies := code.number()
	metered := appendNumber(nil, bodies)
	for range bodies {
		body, err := meterBody(code.vector(), perTurn, perLength)
		if err != nil {
			return nil, err
		}
		metered = appendVector(metered, body)
	}
	sections[codeSection] = appendEntry(metered, appendVector(nil, refuelBody))
	sections[functionSection] = appendEntry(sections[functionSection], appendNumber(nil, entryCount(sections[typeSection])))
	sections[typeSection] = appendEntry(sections[typeSection], []byte{functionType, 0, 0})
	global := slices.Concat([]byte{typeI32, mutable}, fullTank, []byte{opEnd})
	sections[globalSection] = appendEntry(appendEntry(sections[globalSection], global), global)

	out := slices.Clone(wasm[:headerSize])
	for _, id := range order {
		out = appendVector(append(out, id), sections[id])
	}
	return out, nil
}

// meterBody puts perTurn at the start of each loop, and perLength before each copy and fill.
func meterBody(body, perTurn, perLength []byte) ([]byte, error) {
	r := reader{data: body}
	for range r.number() { // groups of locals
		r.number()
		r.byte()
	}
	out := slices.Clone(body[:r.at])
	for !r.done() {
		instruction, err := r.instruction()
		if err != nil {
			return nil, err
		}
		if instruction[0] == opPrefix && (instruction[1] == subMemoryCopy || instruction[1] == subMemoryFill) {
			out = append(out, perLength...)
		}
		out = append(out, instruction...)
		if instruction[0] == opLoop {
			out = append(out, perTurn...)
		}
	}
	return out, nil
}

// findImport returns the number of imports, all of which must be functions, and the index of one.
func findImport(section []byte, name string) (count, index int, err error) {
	r := reader{data: section}
	count, index = r.number(), -1
	for i := range count {
		r.vector() // the module
		found := string(r.vector())
		if r.byte() != 0 {
			return 0, 0, fmt.Errorf("the import %s is not a function", found)
		}
		r.number() // the type
		if found == name {
			index = i
		}
	}
	if index < 0 {
		return 0, 0, errors.New("the module does not import " + name)
	}
	return count, index, nil
}
