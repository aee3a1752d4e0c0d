package redisstore

import (
	"context"
	"strconv"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/remote"
)

// stored decodes the value of a record key. One that cannot be decoded is a damaged row.
func (p *partition) stored(key event.Key, value string) remote.Stored {
	if cell, ok := decodeCell(value); ok {
		return remote.Stored{Cell: cell, Version: value}
	}
	return remote.Stored{
		Cell: remote.Cell{Record: event.DamagedRecord}, Version: value,
		Locate: func(ctx context.Context) (remote.Cell, error) { return p.locate(ctx, key) },
	}
}

// locate works out a damaged row's cell by searching all the lanes of its namespace.
func (p *partition) locate(ctx context.Context, key event.Key) (remote.Cell, error) {
	for lane := event.NoLane + 1; lane < event.Lanes; lane++ {
		for _, grouped := range []bool{false, true} {
			if cell, err := p.searchLane(ctx, key, lane, grouped); err != nil || cell.Lane != event.NoLane {
				return cell, err
			}
		}
	}
	return remote.Cell{Record: event.DamagedRecord}, nil
}

// searchLane returns the zero cell if the row is not in the lane.
func (p *partition) searchLane(ctx context.Context, key event.Key, lane event.Lane, grouped bool) (remote.Cell, error) {
	for from := "-"; ; {
		result, err := p.ask(ctx, pageSize/membersPerSwap,
			"ZRANGE", p.keys.lane(key.Namespace, lane, grouped), from, "+", "BYLEX", "LIMIT", "0", strconv.Itoa(pageSize))
		members := list(result)
		if err != nil || len(members) == 0 {
			return remote.Cell{}, err
		}
		for _, m := range members {
			if group, place, err := parseMember(text(m), grouped); err == nil && place.ID == key.ID {
				size, err := p.payloadSize(ctx, key)
				return remote.Cell{Record: event.DamagedRecord, Lane: lane, Group: group, Due: place.Due, PayloadSize: size}, err
			}
		}
		from = "(" + text(members[len(members)-1])
	}
}

// Repair implements event.Store.
func (s *Store) Repair(ctx context.Context, r event.Range, places []event.Place) error {
	for _, place := range places {
		key := event.Key{Namespace: r.Namespace, ID: place.ID}
		listed := remote.Cell{Record: event.DamagedRecord, Lane: r.Lane, Group: r.Group, Due: place.Due}
		if err := s.partitionOf(key).repair(ctx, key, listed); err != nil {
			return err
		}
	}
	return nil
}

// repair compares a row with the cell that a lane's member stands for.
func (p *partition) repair(ctx context.Context, key event.Key, listed remote.Cell) error {
	value, err := p.ask(ctx, 1, "GET", p.keys.record(key))
	// The next write to a damaged row finds its place.
	cell, ok := decodeCell(text(value))
	if err != nil || !ok || cell.Lane == listed.Lane && cell.Group == listed.Group && cell.Due.Equal(listed.Due) {
		return err
	}
	var replacement string
	if text(value) == "" {
		if listed.PayloadSize, err = p.payloadSize(ctx, key); err != nil {
			return err
		}
		replacement = encodeCell(listed)
	}
	repaired, err := p.ask(ctx, 1, "repair", p.keys.record(key), text(value), replacement,
		p.keys.lane(key.Namespace, listed.Lane, listed.Group != ""), member(listed.Group, event.Place{Due: listed.Due, ID: key.ID}),
		p.keys.counts(), countField(key.Namespace, listed.Lane))
	if err == nil && integer(repaired) == 1 {
		p.store.log.Error("an event's record was deleted or changed in Redis: check that nothing else writes to Hookseal's keys or evicts them",
			"namespace", key.Namespace, "event_id", key.ID)
	}
	return err
}

func (p *partition) payloadSize(ctx context.Context, key event.Key) (int, error) {
	payload, err := p.ask(ctx, 1, "GET", p.keys.payload(key)) // The documented ACL has no STRLEN.
	return len(text(payload)), err
}
