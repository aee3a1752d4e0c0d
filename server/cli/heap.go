package cli

import (
	"os"
	"runtime/debug"
)

// paceCollector lets the heap grow by 48 MiB plus half of what is live, for as
// long as floor is kept. A large heap is mostly Badger's buffers, which cost
// nothing to scan, so Go's default of doubling it would buy no speed.
func paceCollector() (floor []byte) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	// It is never touched, so it takes no memory, but the collector counts it and
	// does not run hundreds of times a second on a heap that is otherwise small.
	return make([]byte, 96<<20)
}
