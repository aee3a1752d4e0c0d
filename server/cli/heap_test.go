package cli

import (
	"math"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBallastTakesNothingFromTheMemoryLimit(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	ballast := tuneGC()
	require.Equal(t, int64(1<<30+len(ballast)), debug.SetMemoryLimit(-1))

	debug.SetMemoryLimit(math.MaxInt64)
	tuneGC()
	require.Equal(t, int64(math.MaxInt64), debug.SetMemoryLimit(-1), "no limit stays no limit")
}
