// Package storetest is the one suite that every event.Store passes, whole.
package storetest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
)

// Run runs the suite. Each call of open must return a new, empty store, and
// close it when that test ends.
func Run(t *testing.T, open func(t *testing.T) event.Store) {
	for name, test := range map[string]func(suite){
		"rows are written, read and deleted":  suite.rows,
		"one get takes many keys":             suite.getMany,
		"keys never collide":                  suite.keys,
		"a rule's error is returned":          suite.ruleError,
		"a cancelled call fails":              suite.cancelled,
		"the clock is the present":            suite.clock,
		"rows expire late, never early":       suite.expiry,
		"updates of one key are atomic":       suite.atomic,
		"overlapping updates do not deadlock": suite.overlapping,
		"one update takes many keys":          suite.manyKeys,
		"a walk sees every row":               suite.walk,
		"keys are listed by namespace":        suite.listKeys,

		"starting a call does not block":          suite.startDoesNotBlock,
		"commits are waited for in any order":     suite.waitInAnyOrder,
		"an abandoned update holds up no other":   suite.abandoned,
		"a failed rule fails only its own update": suite.failureIsSeparate,
		"a finished commit runs no more rules":    suite.finishedMeansFinished,
		"a rule runs alone, until Wait returns":   suite.ruleLifetime,
		"what was once read stays written":        suite.readsNeverGoBack,

		"a payload lasts while in a lane":      suite.payloads,
		"a row in a lane needs no payload":     suite.noPayload,
		"a shared payload outlives other rows": suite.sharedPayload,
		"the largest payload comes back whole": suite.largePayload,

		"lanes are ordered and paged":      suite.order,
		"groups never collide":             suite.groupNames,
		"groups are listed in pages":       suite.groupPages,
		"a row moves between groups":       suite.moveBetweenGroups,
		"lanes and counts follow a model":  suite.model,
		"counts cover every namespace":     suite.manyNamespaces,
		"a repair leaves sound rows alone": suite.repairNothing,

		"a watcher hears of rows that Scan shows": suite.watch,
		"a watcher replaces the one before":       suite.watchAgain,
		"a busy lane loses nothing":               suite.busyLane,
	} {
		t.Run(name, func(t *testing.T) { test(suite{t, open(t)}) })
	}
}

type suite struct {
	*testing.T
	store event.Store
}

// hangLimit is so long that only a fault reaches it, even on a busy machine.
const hangLimit = 30 * time.Second

// epoch has microseconds, which stores must keep.
var epoch = time.UnixMicro(1_800_000_000_123_456)

func key(id string) event.Key { return event.Key{Namespace: "ns", ID: id} }

func inLane(lane event.Lane, micros int) event.Row { return inGroup(lane, "", micros) }

func inGroup(lane event.Lane, group string, micros int) event.Row {
	return event.Row{Record: []byte("r"), Lane: lane, Group: group, Due: epoch.Add(time.Duration(micros) * time.Microsecond)}
}

// write returns a rule that stores row under every key.
func write(row event.Row) event.Rule {
	return func(int, []byte, time.Time) (*event.Row, error) { return &row, nil }
}

func (s suite) update(ctx context.Context, keys []event.Key, rule event.Rule) error {
	return s.store.Update(ctx, keys, rule).Wait(ctx)
}

func (s suite) put(k event.Key, row event.Row) {
	s.Helper()
	require.NoError(s, s.update(s.Context(), []event.Key{k}, write(row)))
}

func (s suite) get(k event.Key) []byte {
	s.Helper()
	found, err := s.store.Get(s.Context(), []event.Key{k}).Wait(s.Context())
	require.NoError(s, err)
	require.Len(s, found.Records, 1)
	return found.Records[0]
}

func (s suite) payload(k event.Key) []byte {
	s.Helper()
	payloads, err := s.store.Payloads(s.Context(), []event.Key{k})
	require.NoError(s, err)
	return payloads[0]
}

// scan reads a range of the namespace "ns". The default limit is above any test's number of rows.
func (s suite) scan(r event.Range) []event.Place {
	s.Helper()
	r.Namespace = "ns"
	if r.Limit == 0 {
		r.Limit = 20_000
	}
	page, err := s.store.Scan(s.Context(), r)
	require.NoError(s, err)
	require.LessOrEqual(s, len(page.Places), r.Limit)
	return page.Places
}

func (s suite) groups(lane event.Lane, after string, n int) []string {
	s.Helper()
	groups, err := s.store.Groups(s.Context(), "ns", lane, after, n)
	require.NoError(s, err)
	require.LessOrEqual(s, len(groups), n)
	return append([]string{}, groups...)
}

func (s suite) count() event.Counts {
	s.Helper()
	counts, err := s.store.Count(s.Context(), "ns").Wait(s.Context())
	require.NoError(s, err)
	return counts
}

func ids(places []event.Place) []string {
	list := []string{}
	for _, p := range places {
		list = append(list, p.ID)
	}
	return list
}
