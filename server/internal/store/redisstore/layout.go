package redisstore

import (
	"encoding/binary"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/pack"
	"github.com/hookseal/hookseal/server/internal/store/remote"
)

// format is the version of all that this file lays out, and of the records. Format 2
// adds groups and two lanes. All that format 1 stored is valid in it as it is.
const format = 2

// tags name a cluster's partitions. Tag i hashes to the middle of the i-th
// sixteenth of the slots, so shards with equal ranges get equal shares. Outside
// a cluster there is only the first.
var tags = []string{"18", "249", "72", "223", "19", "2", "64", "222", "265", "34", "404", "155", "264", "22", "219", "48"}

func (s *Store) partitionOf(key event.Key) *partition {
	return s.partitions[crc32.ChecksumIEEE([]byte(key.ID))%uint32(len(s.partitions))]
}

// keyspace is "PREFIX:{TAG}:", which starts every key of one partition. The tag
// comes first, so braces in a namespace or ID cannot move a key to another slot.
type keyspace string

// record names the key of a row's cell, and payload that of its payload.
func (k keyspace) record(key event.Key) string  { return k.name("e:", key) }
func (k keyspace) payload(key event.Key) string { return k.name("p:", key) }

// records is a pattern for all of the partition's record keys.
func (k keyspace) records() string { return string(k) + "e:*" }

// lane is a sorted set of members, all with a score of 0. One set holds a lane's
// rows that have no group, and another holds those of all its groups.
func (k keyspace) lane(namespace string, lane event.Lane, grouped bool) string {
	kind := "lane:"
	if grouped {
		kind = "groups:"
	}
	return string(k) + kind + strconv.Itoa(int(lane)) + ":" + namespace
}

// counts is a hash of countFields, none of them zero.
func (k keyspace) counts() string { return string(k) + "counts" }
func (k keyspace) format() string { return string(k) + "format" }

// upgrading exists from when the format is raised until older servers have stopped.
func (k keyspace) upgrading() string { return string(k) + "upgrading" }

// beat is written by each batch, so that WAIT waits for the replicas even if the batch only reads.
func (k keyspace) beat() string { return string(k) + "beat" }

// fence never exists. A script that declares it goes to the partition's shard,
// and is refused whole while the slot is moving and its keys are in two places.
func (k keyspace) fence() string { return string(k) + "fence" }

func (k keyspace) name(kind string, key event.Key) string {
	return string(k) + kind + strconv.Itoa(len(key.Namespace)) + ":" + key.Namespace + ":" + key.ID
}

// parseRecord undoes record.
func (k keyspace) parseRecord(name string) (event.Key, error) {
	length, rest, _ := strings.Cut(strings.TrimPrefix(name, string(k)+"e:"), ":")
	n, err := strconv.Atoi(length)
	if err != nil || n < 0 || n >= len(rest) {
		return event.Key{}, errForeign
	}
	return event.Key{Namespace: rest[:n], ID: rest[n+1:]}, nil
}

// countField names the size of a lane or, for NoLane, the bytes of all payloads.
func countField(namespace string, lane event.Lane) string {
	return strconv.Itoa(int(lane)) + ":" + namespace
}

func parseCountField(field string) (namespace string, lane event.Lane) {
	digit, namespace, _ := strings.Cut(field, ":")
	n, _ := strconv.Atoi(digit)
	return namespace, event.Lane(n)
}

// addCount adds the value of a countField to c.
func addCount(c *event.Counts, lane event.Lane, n int64) {
	switch {
	case lane == event.NoLane:
		c.Bytes += n
	case lane < event.Lanes:
		c.Rows[lane] += n
	}
}

// A grouped member starts with its group's name, with zero bytes escaped, and then
// groupEnd. That sorts members by group first, whatever bytes the names hold.
const (
	escapedZero = "\x00\xff"
	groupEnd    = "\x00\x01"
)

func escapeGroup(group string) string { return strings.ReplaceAll(group, "\x00", escapedZero) }

// afterGroup sorts after the members of a group, and before those of any later group.
func afterGroup(group string) string { return escapeGroup(group) + "\x00\x02" }

// groupBounds returns the ends of a group's list, as ZRANGE BYLEX takes them.
func groupBounds(group string) (first, last string) {
	if group == "" {
		return "-", "+"
	}
	return "[" + escapeGroup(group) + groupEnd, "(" + afterGroup(group)
}

// member sorts by group, due time and ID. Scores are not used, because they could
// not resume a scan in the middle of many events with one due time.
func member(group string, place event.Place) string {
	m := string(binary.BigEndian.AppendUint64(nil, uint64(place.Due.UnixMicro())^1<<63)) + place.ID
	if group == "" {
		return m
	}
	return escapeGroup(group) + groupEnd + m
}

func parseMember(m string, grouped bool) (group string, _ event.Place, _ error) {
	if grouped {
		group, m, _ = strings.Cut(m, groupEnd)
		group = strings.ReplaceAll(group, escapedZero, "\x00")
	}
	if len(m) < 8 {
		return "", event.Place{}, errForeign
	}
	return group, event.Place{Due: time.UnixMicro(int64(binary.BigEndian.Uint64([]byte(m[:8])) ^ 1<<63)), ID: m[8:]}, nil
}

var errForeign = fault.New(fault.StoreUnavailable,
	"Redis holds something under Hookseal's prefix that Hookseal did not write: restore the store from a backup")

// encodeCell returns the value of a record key, or "" for a missing key. The group
// comes last and only if there is one, so other cells are as format 1 wrote them.
func encodeCell(c remote.Cell) string {
	if len(c.Record) == 0 {
		return ""
	}
	w := make(pack.Writer, 0, len(c.Record)+len(c.Group)+24)
	w.Uint(uint64(c.Lane))
	if c.Lane != event.NoLane {
		w.Int(c.Due.UnixMicro())
		w.Int(int64(c.PayloadSize))
	}
	w.Bytes(c.Record)
	if c.Group != "" {
		w.String(c.Group)
	}
	return string(w)
}

func decodeCell(value string) (c remote.Cell, ok bool) {
	if value == "" {
		return c, true
	}
	r := pack.NewReader([]byte(value))
	lane := r.Uint()
	if c.Lane = event.Lane(lane); c.Lane != event.NoLane {
		c.Due, c.PayloadSize = time.UnixMicro(r.Int()), int(r.Int())
	}
	if c.Record = r.Bytes(); c.Lane != event.NoLane && !r.Done() {
		c.Group = string(r.Bytes())
	}
	return c, r.Done() && lane < uint64(event.Lanes) && len(c.Record) > 0 && c.PayloadSize >= 0
}
