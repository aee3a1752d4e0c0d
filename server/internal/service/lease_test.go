package service

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
)

// payloadlessStore is a real store that runs a function when it is asked for payloads, and then finds none.
type payloadlessStore struct {
	event.Store
	meanwhile func()
}

func (s *payloadlessStore) Payloads(_ context.Context, keys []event.Key) ([][]byte, error) {
	s.meanwhile()
	return make([][]byte, len(keys)), nil
}

type failures struct {
	unobserved
	states []event.State
}

func (f *failures) Failed(_ string, state event.State) { f.states = append(f.states, state) }

func TestAMissingPayloadCountsAsADeadLetterOnlyIfItMakesOne(t *testing.T) {
	store, observed := &payloadlessStore{Store: openStore(t)}, &failures{}
	s := newShop(t, Options{Store: store, Observer: observed})
	pull := func(id string, meanwhile func()) {
		require.NoError(t, s.publish(id))
		store.meanwhile = meanwhile
		pulled, err := s.Pull(t.Context(), anyone, &pb.PullRequest{Namespace: "shop/ledger"})
		require.NoError(t, err)
		require.Empty(t, pulled.GetDeliveries())
	}
	pull("discarded", func() {
		store.meanwhile = func() {}
		_, err := s.EraseEvents(t.Context(), anyone, &pb.EraseEventsRequest{Endpoint: "shop", Discard: true, Filter: &pb.HistoryFilter{EventIds: []string{"discarded"}}})
		require.NoError(t, err)
	})
	require.Empty(t, observed.states)
	pull("damaged", func() {})
	require.Equal(t, []event.State{event.Dead}, observed.states)
}
