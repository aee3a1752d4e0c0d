package service

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore"
)

var anyone = Call{Caller: auth.Unrestricted, Memory: ownMemory{}}

func openStore(t *testing.T) event.Store {
	store, err := badgerstore.Open(t.TempDir(), badgerstore.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// shop is a service whose endpoint "shop" takes published events for the subscription "ledger". No background work runs.
type shop struct {
	*Service
	t *testing.T
}

func newShop(t *testing.T, opts Options) shop {
	path := filepath.Join(t.TempDir(), "hookseal.yaml")
	require.NoError(t, os.WriteFile(path, []byte("endpoints: {shop: {subscriptions: {ledger: {}}}}"), 0o600))
	cfg, err := config.Load(path, nil)
	require.NoError(t, err)
	opts.Config = func() *config.Config { return cfg }
	s := shop{New(opts), t}
	require.NoError(t, s.Load(t.Context()))
	return s
}

func (s shop) publish(id string) error {
	_, err := s.Publish(s.t.Context(), anyone, &pb.PublishRequest{Endpoint: "shop", EventType: "t", EventId: id}).Wait(s.t.Context())
	return err
}

// inbox lists the subscription's events, as in "a#1" for the first replay of the event a.
func (s shop) inbox() (copies []string) {
	listed, err := s.ListEvents(s.t.Context(), anyone, &pb.ListEventsRequest{Namespace: "shop/ledger"})
	require.NoError(s.t, err)
	for _, e := range listed.GetEvents() {
		copies = append(copies, fmt.Sprint(e.GetEventId(), "#", e.GetReplay()))
	}
	return copies
}
