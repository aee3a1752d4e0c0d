package event

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestForEachReadsEachOnceAndLetsReadsWaitTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waiting sync.WaitGroup
		waiting.Add(readsAtOnce)
		calls := make([]atomic.Int32, 3*readsAtOnce)
		require.NoError(t, ForEach(t.Context(), len(calls), func(_ context.Context, i int) error {
			if calls[i].Add(1); i < readsAtOnce {
				waiting.Done()
				waiting.Wait() // This is a deadlock unless all of the first reads are under way.
			}
			return nil
		}))
		for i := range calls {
			require.EqualValues(t, 1, calls[i].Load())
		}
	})
}

func TestForEachReturnsTheFirstError(t *testing.T) {
	failure := errors.New("the store failed")
	require.ErrorIs(t, ForEach(t.Context(), 1000, func(ctx context.Context, i int) error {
		if i == 500 {
			return failure
		}
		return ctx.Err()
	}), failure)
}
