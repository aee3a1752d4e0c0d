package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// nameEvents gives each event of a valid delivery its key. It derives the IDs
// that are missing, and ties those that are unsigned to the signed bytes.
func (s *Service) nameEvents(ctx context.Context, in *intake, token string) commit.Pending[*intake] {
	in.keys = make([]event.Key, len(in.result.Events))
	for i, e := range in.result.Events {
		in.keys[i] = event.Key{Namespace: in.namespace, ID: e.ID}
	}
	missing := slices.Contains(in.verdict.GetEventIds(), "")
	if in.result.EventIDSigned && !missing {
		return commit.Ready(in, nil)
	}

	// Signed bytes that hold a timestamp single out a delivery. A body alone does
	// not, so then only a repeat of this very call may count as the same.
	digest, kind := in.result.Digest(), "signed"
	pin := digest != nil && !in.result.EventIDSigned
	if digest == nil && missing {
		h := sha256.New()
		h.Write([]byte(token))
		h.Write(in.request.Body)
		digest, kind = h.Sum(nil), "fresh"
	}
	derived := func(position int) string { return fmt.Sprintf("%s:%x:%d", kind, digest[:16], position) }
	for i := range in.keys {
		if in.keys[i].ID == "" {
			in.keys[i].ID = derived(i)
		}
	}
	if !pin {
		return commit.Ready(in, nil)
	}
	return s.pinIDs(ctx, in, derived)
}

// pinIDs makes signed bytes keep the first ID that they came with, because
// whoever replays a delivery can change an ID that is not signed.
func (s *Service) pinIDs(ctx context.Context, in *intake, derived func(position int) string) commit.Pending[*intake] {
	pins := make([]event.Key, len(in.keys))
	for i := range pins {
		// No caller can name a namespace that holds a control character.
		pins[i] = event.Key{Namespace: event.PinsPrefix + in.namespace, ID: derived(i)}
	}
	pinned := event.Update(ctx, s.opts.Store, pins, func(i int, r *event.Record, now time.Time) (string, error) {
		return r.Pin(in.keys[i].ID, cmp.Or(replayWindow(in.endpoint), in.ttl), now), nil
	})
	return commit.Then(pinned, func(ids []string) (*intake, error) {
		for i, id := range ids {
			in.keys[i].ID = id
		}
		return in, nil
	})
}

// updateGuessed applies a change to events whose IDs are only a guess, and may name an
// object that has many events. The first body to arrive with an ID keeps that
// ID. Any other body is another event, whose ID is derived from both.
func updateGuessed[T any](ctx context.Context, s *Service, in *intake, change event.Change[T]) ([]T, error) {
	fingerprints, derived := make([]uint64, len(in.keys)), make([]event.Key, len(in.keys))
	for i, key := range in.keys {
		fingerprints[i], derived[i] = deriveKey(key, in.body(i))
	}
	// A derived ID is looked for first, because it can outlive the record of the plain one.
	found, err := event.Get(ctx, s.opts.Store, slices.Concat(derived, keysOfCopies(in.endpoint, in.keys))).Wait(ctx)
	if err != nil {
		return nil, err
	}
	// A subscription's copy outlives the endpoint's record too, because its ttl starts at completion.
	// Until the copy is forgotten, it would take any other body with its ID for a duplicate.
	hasCopy := make([]bool, len(in.keys))
	for i, r := range found.Records[len(derived):] {
		if r.State != event.Unknown {
			hasCopy[i%len(in.keys)] = true
		}
	}
	var distinct []int
	seenIDs, seenBodies := map[event.Key]bool{}, map[event.Key]int{}
	for i, key := range in.keys {
		if _, repeat := seenBodies[derived[i]]; repeat {
			continue
		}
		if seenIDs[key] || found.Records[i].State != event.Unknown {
			in.keys[i] = derived[i]
		}
		seenIDs[in.keys[i]], seenBodies[derived[i]], distinct = true, i, append(distinct, i)
	}

	taken := make([]bool, len(in.keys))
	results, err := updateSome(ctx, s, in.keys, distinct, make([]T, len(in.keys)),
		func(i int, r *event.Record, now time.Time) (none T, _ error) {
			if taken[i] = !r.Matches(fingerprints[i]) || r.State == event.Unknown && hasCopy[i]; taken[i] {
				return none, nil
			}
			return change(i, r, now)
		}).Wait(ctx)
	if err != nil {
		return nil, err
	}
	moved := slices.DeleteFunc(distinct, func(i int) bool { return !taken[i] })
	for _, i := range moved {
		in.keys[i] = derived[i]
	}
	for i := range in.keys {
		in.keys[i] = in.keys[seenBodies[derived[i]]]
	}
	return updateSome(ctx, s, in.keys, moved, results, change).Wait(ctx)
}

// deriveKey returns a body's fingerprint, and the key of its event if another body has the plain ID.
func deriveKey(key event.Key, body []byte) (fingerprint uint64, derived event.Key) {
	sum := sha256.Sum256(body)
	id := fmt.Sprintf("%s:%x", key.ID, sum[:16])
	if len(id) > limit.EventID {
		id = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(id)))
	}
	return binary.BigEndian.Uint64(sum[:]) | 1, event.Key{Namespace: key.Namespace, ID: id}
}
