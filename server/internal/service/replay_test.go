package service

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/history"
)

// crashingStore is a real store that writes only the first key of one update, as a crash may.
type crashingStore struct {
	event.Store
	updatesLeft int
}

func (s *crashingStore) Update(ctx context.Context, keys []event.Key, rule event.Rule) commit.Commit {
	if s.updatesLeft--; s.updatesLeft != -1 {
		return s.Store.Update(ctx, keys, rule)
	}
	return commit.Refused(errors.Join(errors.New("crashed"), s.Store.Update(ctx, keys[:1], rule).Wait(ctx)))
}

func TestAReplayThatIsCutShortAtAnyCommitResumes(t *testing.T) {
	for crashAt := range 4 {
		store := &crashingStore{Store: openStore(t), updatesLeft: -1}
		s := newShop(t, Options{Store: store})
		backlog := &s.opts.Config().Endpoints["shop"].Subscriptions[0].Backlog
		backlog.Events = 1
		for _, id := range []string{"stored", "missed", "also missed"} {
			_ = s.publish(id)
		}
		backlog.Events = 100

		req := &pb.ReplayEventsRequest{Endpoint: "shop", RunId: "run"}
		store.updatesLeft = crashAt
		_, err := s.ReplayEvents(t.Context(), anyone, req)
		require.ErrorContains(t, err, "crashed")
		resumed, err := s.ReplayEvents(t.Context(), anyone, req)
		require.NoError(t, err)
		require.EqualValues(t, 3, resumed.GetTotal())
		require.ElementsMatch(t, []string{"stored#0", "stored#1", "missed#0", "also missed#0"}, s.inbox(), "crash at commit %d", crashAt)
	}
}

func TestAReplaySkipsTheNumbersOfOlderReplaysThatAreStillInTheInbox(t *testing.T) {
	s, ctx := newShop(t, Options{Store: openStore(t)}), t.Context()
	replay := func(run string) {
		resp, err := s.ReplayEvents(ctx, anyone, &pb.ReplayEventsRequest{Endpoint: "shop", RunId: run})
		require.NoError(t, err)
		require.EqualValues(t, 1, resp.GetCount())
	}
	require.NoError(t, s.publish("a"))
	replay("first")
	replay("second")

	// History drops the event, and then its sender delivers it again.
	entry := []event.Key{history.Entries(s.opts.Store).Key("shop", "a")}
	require.NoError(t, s.opts.Store.Update(ctx, entry, func(int, []byte, time.Time) (*event.Row, error) { return &event.Row{}, nil }).Wait(ctx))
	require.NoError(t, s.publish("a"))

	replay("third")
	require.Equal(t, []string{"a#0", "a#1", "a#2", "a#3"}, s.inbox())
	story, err := s.GetHistoryEntry(ctx, anyone, &pb.GetHistoryEntryRequest{Endpoint: "shop", EventId: "a"})
	require.NoError(t, err)
	require.Len(t, story.GetEntry().GetCopies(), 4)
	dead, err := s.SearchHistory(ctx, anyone, &pb.SearchHistoryRequest{Filter: &pb.HistoryFilter{State: pb.HistoryState_HISTORY_STATE_DEAD}})
	require.NoError(t, err)
	require.Empty(t, dead.GetEntries())
}
