package redisstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/remote"
)

// partition is the rows of one hash slot. It is a remote.Backend that runs each
// batch as one call of batch.lua, and so with one fsync and one WAIT.
type partition struct {
	store *Store
	index int
	keys  keyspace
}

// query is a command for batch.lua, and its result.
type query struct {
	command []string
	result  valkey.ValkeyMessage
}

type batch = remote.Batch[*query]

// Send implements remote.Backend.
func (p *partition) Send(ctx context.Context, b *batch) error { return plain(p.send(ctx, b)) }

func (p *partition) send(ctx context.Context, b *batch) error {
	t := transfer{partition: p, batch: b}
	err := t.try(ctx, "EVALSHA", batchDigest)
	if hasCode(err, "NOSCRIPT") { // A restart or a failover empties the script cache.
		err = t.try(ctx, "EVAL", batchScript)
	}
	if hasCode(err, "OOM") {
		b.RefuseGrowth(errFull)
		err = t.try(ctx, "EVAL", batchScriptWhenFull)
	}
	return err
}

// transfer is a batch on its way to Redis.
type transfer struct {
	*partition
	*batch
	// resent is set if an earlier try may have run.
	resent bool
}

func (t *transfer) try(ctx context.Context, command, script string) error {
	timeLimit, replicas := t.store.timeLimit(t.Bytes), t.store.replicas
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	counted := slices.Collect(maps.Keys(t.Counts))
	calls := []valkey.Completed{t.eval(command, script, t.arguments(counted)...)}
	if replicas > 0 {
		// WAIT gets half the time, so that a missing replica is told apart from a silent master.
		calls = append(calls, t.store.command("WAIT", strconv.Itoa(replicas), strconv.FormatInt(timeLimit.Milliseconds()/2, 10)))
	}
	replies, resent := t.store.onOneConnection(ctx, calls...)
	t.resent = t.resent || resent
	reply, err := replies[0].ToArray()
	if err != nil {
		return err
	}
	if replicas > 0 {
		reached, err := replies[1].AsInt64()
		if err != nil {
			return err
		}
		if reached < int64(replicas) {
			return fmt.Errorf("%d of the %d replicas that the URL waits for confirmed a write", reached, replicas)
		}
	}
	t.Now = time.UnixMicro(integer(reply[0]))
	t.readRefusals(list(reply[1]))
	t.readResults(list(reply[2]), counted)
	return nil
}

// arguments lays the batch out for the script, and marks every swap as having
// held. The reply names only those that did not.
func (t *transfer) arguments(counted []string) arguments {
	from, until := t.GuessedTimes()
	args := newArguments(len(t.Swaps), from, until)
	for _, s := range t.Swaps {
		s.Held, s.Current = true, s.Old
		if s.Write != nil {
			s.Current = remote.Stored{Cell: s.Write.Cell, Version: encodeCell(s.Write.Cell)}
		}
		args.addSwap(t.partition, s, s.Current.Version)
	}
	for _, q := range t.Queries {
		args.addCommand(q.command...)
	}
	for _, namespace := range counted {
		command := []string{"counts", t.keys.counts()}
		for lane := range event.Lanes {
			command = append(command, countField(namespace, lane))
		}
		args.addCommand(command...)
	}
	if t.store.replicas > 0 {
		// WAIT covers only this connection's writes, and those before them. Without
		// a write, a DUPLICATE could rest on a claim that no replica has.
		args.addCommand("SET", t.keys.beat(), "")
	}
	return args
}

func (t *transfer) readRefusals(refusals []valkey.ValkeyMessage) {
	for _, refusal := range refusals {
		pair := list(refusal)
		s, value := t.Swaps[integer(pair[0])], text(pair[1])
		// A batch that ran twice finds its own writes the second time.
		if foundOwnWrite := t.resent && value != s.Old.Version && value == s.Current.Version; !foundOwnWrite {
			s.Held, s.Current = false, t.stored(s.Key, value)
		}
	}
}

func (t *transfer) readResults(results []valkey.ValkeyMessage, counted []string) {
	for i, q := range t.Queries {
		q.result = results[i]
	}
	for i, namespace := range counted {
		var counts event.Counts
		for lane, n := range list(results[len(t.Queries)+i]) {
			addCount(&counts, event.Lane(lane), integer(n))
		}
		t.Counts[namespace] = counts
	}
}

// ask runs a command in one of the partition's batches. Its cost is that of a remote.Question.
func (p *partition) ask(ctx context.Context, cost int, command ...string) (result valkey.ValkeyMessage, _ error) {
	q := &query{command: command}
	if _, err := p.store.Ask(ctx, question{Shard: p.index, Query: q, Cost: cost}); err != nil {
		return result, err
	}
	return q.result, nil
}
