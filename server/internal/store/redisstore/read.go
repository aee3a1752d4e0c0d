package redisstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/store/remote"
)

const (
	// pageSize is how much of a long list one command reads, so that it never blocks Redis for long.
	pageSize = 1024
	// membersPerSwap is about how many members Redis reads in the time that one swap takes.
	membersPerSwap = 32
)

type question = remote.Question[*query]

// askAll runs a command on every partition, and returns all the members in their
// results. Its time is the earliest of the partitions', so what looks due is due on all.
func (s *Store) askAll(ctx context.Context, cost int, command func(keyspace) []string) (members []string, now time.Time, err error) {
	questions := make([]question, len(s.partitions))
	for i, p := range s.partitions {
		questions[i] = question{Shard: i, Query: &query{command: command(p.keys)}, Cost: cost}
	}
	if now, err = s.Ask(ctx, questions...); err != nil {
		return nil, now, err
	}
	for _, q := range questions {
		for _, m := range list(q.Query.result) {
			members = append(members, text(m))
		}
	}
	slices.Sort(members)
	return members, now, nil
}

// Scan implements event.Store.
func (s *Store) Scan(ctx context.Context, r event.Range) (event.Page, error) {
	from, to := groupBounds(r.Group)
	options := []string{"BYLEX", "LIMIT", "0", strconv.Itoa(r.Limit)}
	if r.Reverse {
		from, to, options = to, from, append(options, "REV")
	}
	if !r.After.Due.IsZero() || r.After.ID != "" {
		from = "(" + member(r.Group, r.After)
	}
	members, now, err := s.askAll(ctx, r.Limit/membersPerSwap, func(keys keyspace) []string {
		return append([]string{"ZRANGE", keys.lane(r.Namespace, r.Lane, r.Group != ""), from, to}, options...)
	})
	if err != nil {
		return event.Page{}, err
	}
	if r.Reverse {
		slices.Reverse(members)
	}
	page := event.Page{Now: now}
	for _, m := range members[:min(r.Limit, len(members))] {
		_, place, err := parseMember(m, r.Group != "")
		if err != nil {
			return event.Page{}, err
		}
		page.Places = append(page.Places, place)
	}
	return page, nil
}

// Groups implements event.Store. It reads one member of each group, however long the groups are.
func (s *Store) Groups(ctx context.Context, namespace string, lane event.Lane, after string, n int) (groups []string, _ error) {
	for len(groups) < n {
		wanted := min(n-len(groups), pageSize)
		members, _, err := s.askAll(ctx, wanted, func(keys keyspace) []string {
			return []string{"groups", keys.lane(namespace, lane, true), "[" + afterGroup(after), strconv.Itoa(wanted)}
		})
		if err != nil {
			return nil, err
		}
		names := make([]string, len(members))
		for i, m := range members {
			if names[i], _, err = parseMember(m, true); err != nil {
				return nil, err
			}
		}
		if names = slices.Compact(names); len(names) < wanted {
			return append(groups, names...), nil
		}
		groups, after = append(groups, names[:wanted]...), names[wanted-1]
	}
	return groups, nil
}

// Counts implements event.Store. It reads many counts page by page, so a row that
// changes lanes meanwhile may be counted in both or in neither.
func (s *Store) Counts(ctx context.Context, prefix string) (map[string]event.Counts, error) {
	all := map[string]event.Counts{}
	for _, p := range s.partitions {
		fields, err := p.countFields(ctx)
		if err != nil {
			return nil, err
		}
		for field, n := range fields {
			if namespace, lane := parseCountField(field); strings.HasPrefix(namespace, prefix) {
				counts := all[namespace]
				addCount(&counts, lane, n)
				all[namespace] = counts
			}
		}
	}
	return all, nil
}

func (p *partition) countFields(ctx context.Context) (map[string]int64, error) {
	fields := map[string]int64{} // HSCAN may repeat a field.
	for cursor := ""; cursor != "0"; {
		result, err := p.ask(ctx, pageSize/membersPerSwap, "HSCAN", p.keys.counts(), cmp.Or(cursor, "0"), "COUNT", strconv.Itoa(pageSize))
		if err != nil {
			return nil, err
		}
		page := list(result)
		cursor = text(page[0])
		for pair := range slices.Chunk(list(page[1]), 2) {
			fields[text(pair[0])] = integer(pair[1])
		}
	}
	return fields, nil
}

// Payloads implements event.Store. They go around the batches, which they would hold up.
func (s *Store) Payloads(ctx context.Context, keys []event.Key) ([][]byte, error) {
	gets := make([]valkey.Completed, len(keys))
	for i, key := range keys {
		p := s.partitionOf(key)
		if err := s.Ready(ctx, p.index); err != nil {
			return nil, err
		}
		gets[i] = s.client.B().Get().Key(p.keys.payload(key)).Build()
	}
	limited, cancel := context.WithTimeout(ctx, s.timeLimit(limit.Message))
	defer cancel()
	payloads := make([][]byte, len(keys))
	// A missing payload makes a dead letter, but this connection may lead to a master
	// that has since been demoted. A batch runs only on a master, so it asks again there.
	recheck := map[int]question{}
	for i, reply := range s.client.DoMulti(limited, gets...) {
		var err error
		if payloads[i], err = reply.AsBytes(); valkey.IsValkeyNil(err) {
			p := s.partitionOf(keys[i])
			recheck[i] = question{Shard: p.index, Query: &query{command: []string{"GET", p.keys.payload(keys[i])}}}
		} else if err != nil {
			return nil, cmp.Or(ctx.Err(), s.Unavailable(plain(err)))
		}
	}
	if _, err := s.Ask(ctx, slices.Collect(maps.Values(recheck))...); err != nil {
		return nil, err
	}
	for i, q := range recheck {
		payloads[i], _ = q.Query.result.AsBytes()
	}
	return payloads, nil
}
