package service

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/push"
)

func TestEachOutcomeOfAnEventInOneBatchIsApplied(t *testing.T) {
	s := newShop(t, Options{Store: openStore(t)})
	require.NoError(t, s.publish("a"))
	inbox := pushInbox{s.Service}
	outcomeOf := func(lease time.Duration, ending event.PushEnding) push.Outcome {
		leased, _, err := inbox.Lease(t.Context(), push.LeaseRequest{Namespace: "shop/ledger", Most: 1, Lease: lease, Admit: func(int) bool { return true }})
		require.NoError(t, err)
		require.Len(t, leased, 1)
		outcome := event.PushOutcome{Token: event.NewToken(leased[0].GetClaimToken()), Ending: ending, Result: &event.PushResult{}}
		return push.Outcome{Key: event.Key{Namespace: "shop/ledger", ID: "a"}, PushOutcome: outcome}
	}
	late := outcomeOf(time.Millisecond, event.PushFailed)
	time.Sleep(2 * time.Millisecond)
	delivered := outcomeOf(time.Minute, event.PushCompleted)

	require.NoError(t, inbox.Record(t.Context(), []push.Outcome{late, delivered}))
	require.Empty(t, s.inbox(), "the delivered event would be sent again")
}
