package redisstore

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
)

const (
	walkPage = 256
	// walkBytes is about how much payload is read at once.
	walkBytes = 1 << 20
	// walkMemory is how many keys a walk remembers. SCAN repeats keys when Redis
	// shrinks its table, but only those of the buckets that it has just passed.
	walkMemory = 1 << 14
)

// Walk implements event.Store. Each row is read whole, but not all at one instant.
func (s *Store) Walk(ctx context.Context, visit func(event.Key, event.Row) error) error {
	return s.scanKeys(ctx, func(w walker, keys []event.Key) error { return w.visit(ctx, keys, visit) })
}

// Keys implements event.Store. Redis has no index of a namespace's keys, so it scans the names of all.
func (s *Store) Keys(ctx context.Context, wanted func(namespace string) bool, visit func(event.Key) error) error {
	return s.scanKeys(ctx, func(_ walker, keys []event.Key) error {
		for _, key := range keys {
			if !wanted(key.Namespace) {
				continue
			}
			if err := visit(key); err != nil {
				return err
			}
		}
		return nil
	})
}

// scanKeys visits the keys of all rows, a page at a time.
func (s *Store) scanKeys(ctx context.Context, visit func(walker, []event.Key) error) error {
	for _, p := range s.partitions {
		if err := p.scanKeys(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

// walker keeps to one connection. A cursor means nothing to another server, so a
// failover must end the walk rather than let it skip rows.
type walker struct {
	*partition
	conn valkey.DedicatedClient
}

func (p *partition) scanKeys(ctx context.Context, visit func(walker, []event.Key) error) error {
	conn, release := p.store.client.Dedicate()
	defer release()
	w := walker{p, conn}
	var seen, seenBefore map[string]bool
	for cursor := ""; cursor != "0"; {
		var scan arguments
		scan.addCommand("SCAN", cmp.Or(cursor, "0"), "MATCH", p.keys.records(), "COUNT", strconv.Itoa(walkPage))
		results, err := w.run(ctx, scan)
		if err != nil {
			return err
		}
		page := list(results[0])
		cursor = text(page[0])
		if seen == nil || len(seen) > walkMemory {
			seen, seenBefore = map[string]bool{}, seen
		}
		var keys []event.Key
		for _, m := range list(page[1]) {
			if name := text(m); !seen[name] && !seenBefore[name] {
				key, err := p.keys.parseRecord(name)
				if err != nil {
					return err
				}
				seen[name], keys = true, append(keys, key)
			}
		}
		if err := visit(w, keys); err != nil {
			return err
		}
	}
	return nil
}

// visit reads rows twice: for the sizes of their payloads, and then whole, in
// runs that are small enough to hold.
func (w walker) visit(ctx context.Context, keys []event.Key, visit func(event.Key, event.Row) error) error {
	var gets arguments
	for _, key := range keys {
		gets.addCommand("GET", w.keys.record(key))
	}
	values, err := w.run(ctx, gets)
	if err != nil {
		return err
	}
	first, bytes := 0, 0
	for i, value := range values {
		cell, _ := decodeCell(text(value))
		if bytes += max(0, cell.PayloadSize); bytes >= walkBytes || i == len(values)-1 {
			if err := w.visitRun(ctx, keys[first:i+1], visit); err != nil {
				return err
			}
			first, bytes = i+1, 0
		}
	}
	return nil
}

func (w walker) visitRun(ctx context.Context, keys []event.Key, visit func(event.Key, event.Row) error) error {
	var reads arguments
	for _, key := range keys {
		reads.addCommand("GET", w.keys.record(key))
		reads.addCommand("PEXPIRETIME", w.keys.record(key))
		reads.addCommand("GET", w.keys.payload(key))
	}
	results, err := w.run(ctx, reads)
	if err != nil {
		return err
	}
	for i, key := range keys {
		value, expires, payload := results[3*i], results[3*i+1], results[3*i+2]
		if text(value) == "" {
			continue // The row has gone since the scan.
		}
		cell, ok := decodeCell(text(value))
		if !ok {
			if cell, err = w.locate(ctx, key); err != nil {
				return err
			}
		}
		row := event.Row{Record: cell.Record, Lane: cell.Lane, Group: cell.Group, Due: cell.Due}
		row.Payload, _ = payload.AsBytes()
		if ms := integer(expires); ms > 0 {
			row.Expires = time.UnixMilli(ms)
		}
		if err := visit(key, row); err != nil {
			return err
		}
	}
	return nil
}

// run runs commands as a batch without swaps, and returns their results.
func (w walker) run(ctx context.Context, commands arguments) ([]valkey.ValkeyMessage, error) {
	if err := w.store.Ready(ctx, w.index); err != nil || len(commands) == 0 {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, w.store.timeLimit(limit.Message))
	defer cancel()
	reply, err := w.conn.Do(limited, w.eval("EVAL", batchScriptWhenFull, append(newArguments(0, 0, 0), commands...)...)).ToArray()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), w.store.Unavailable(plain(err)))
	}
	return list(reply[2]), nil
}
