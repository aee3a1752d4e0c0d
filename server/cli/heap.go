package cli

import (
	"math"
	"os"
	"runtime/debug"
)

// The ballast is never touched, so it takes no memory, but the garbage collector counts it and so runs
// less often. Each collection delays the calls in flight by a few milliseconds. With this size there is
// one in about 20,000 calls, which is too few to set the p99 latency.
const ballastSize = 224 << 20

// tuneGC lets the heap grow by half of the ballast and of the live data between garbage
// collections, for as long as the caller keeps the ballast alive.
// A large heap is mostly Badger's buffers, which cost
// nothing to scan, so Go's default of doubling it would buy no speed.
func tuneGC() (ballast []byte) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	// The ballast counts against GOMEMLIMIT too, and an operator means that limit for real memory.
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64-ballastSize {
		debug.SetMemoryLimit(limit + ballastSize)
	}
	return make([]byte, ballastSize)
}
