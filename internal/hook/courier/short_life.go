package courier

import "runtime"

// prepareShortLife spares a process that will decide one call, and end, the walks of its own
// stack that the runtime would make. Each reads tables of the program that are not yet in memory.
func prepareShortLife() {
	runtime.MemProfileRate = 0 // a library links the profiler in
	growStack(0)
}

// growStack has the stack grow once, while it is shallow, to what SQLite will need.
//
//go:noinline
func growStack(at int) byte {
	var frame [48 << 10]byte
	frame[at] = 1
	return frame[len(frame)-1-at]
}
