package storetest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
)

func (s suite) order() {
	var names []string
	for i := range 100 {
		names = append(names, fmt.Sprintf("%d-%02d", 9-i/40, i)) // Rows with the same due time are ordered by ID.
	}
	for _, group := range []string{"", "g"} {
		for _, reverse := range []bool{false, true} {
			shuffled := rand.New(rand.NewPCG(1, 1)).Perm(len(names))
			keys := make([]event.Key, len(names))
			for i, n := range shuffled {
				keys[i] = key(names[n])
			}
			require.NoError(s, s.update(s.Context(), keys, func(i int, _ []byte, _ time.Time) (*event.Row, error) {
				return new(inGroup(event.QueuedLane, group, shuffled[i]/40)), nil
			}))
			want, first := slices.Clone(names), epoch
			if reverse {
				slices.Reverse(want)
				first = epoch.Add(2 * time.Microsecond)
			}

			r := event.Range{Lane: event.QueuedLane, Group: group, Reverse: reverse, Limit: 7}
			var got []event.Place
			for page := s.scan(r); len(page) > 0 && len(got) <= len(want); page = s.scan(r) {
				got = append(got, page...)
				r.After = got[len(got)-1]
			}
			require.Equal(s, want, ids(got), "%+v", r)
			require.True(s, got[0].Due.Equal(first))

			s.put(key(want[3]), event.Row{})
			r.After, r.Limit = got[3], 2
			require.Equal(s, want[4:6], ids(s.scan(r)), "a scan can start after a row that has been deleted")

			// A place without an ID comes before every row that is due at its time.
			r.After, r.Limit = event.Place{Due: epoch.Add(time.Microsecond)}, 1
			next := names[40]
			if reverse {
				next = names[39]
			}
			require.Equal(s, []string{next}, ids(s.scan(r)))
		}
	}
}

// groupNames uses names that a careless encoding would mix up or sort wrongly.
func (s suite) groupNames() {
	names := []string{
		"", "\x00", "\x00\x00", "\x00\x01", "\x00\xff", "\x01", "+", "-", "a", "a\x00", "a\x00b", "a\x01", "a:", "aa", "a\xff", "b",
		"{b}", "\x80", "\xff", "\xff\xff", strings.Repeat("\x00", 256), strings.Repeat("\xff", 256),
	}
	slices.Sort(names)
	for i, group := range names {
		s.put(key(fmt.Sprint("early", i)), inGroup(event.WaitingLane, group, -i))
		s.put(key(fmt.Sprint("\xfflate", i)), inGroup(event.WaitingLane, group, i))
	}
	s.put(key("other lane"), inGroup(event.HistoryLane, "c", 0))
	s.put(event.Key{Namespace: "ns\x00", ID: "other namespace"}, inGroup(event.WaitingLane, "d", 0))

	for i, group := range names {
		want := []string{fmt.Sprint("early", i), fmt.Sprint("\xfflate", i)}
		require.Equal(s, want, ids(s.scan(event.Range{Lane: event.WaitingLane, Group: group})), "%q", group)
		slices.Reverse(want)
		require.Equal(s, want, ids(s.scan(event.Range{Lane: event.WaitingLane, Group: group, Reverse: true})), "%q", group)
		require.Equal(s, names[i+1:], s.groups(event.WaitingLane, group, 100), "after %q", group)
	}
	require.Empty(s, s.scan(event.Range{Lane: event.WaitingLane, Group: "ab"}))
	require.Empty(s, s.scan(event.Range{Lane: event.WaitingLane, Group: "ab", Reverse: true}))
	require.Equal(s, []string{"a\xff"}, s.groups(event.WaitingLane, "ab", 1), "the name to start after need not be a group")
}

func (s suite) groupPages() {
	const groups, each = 700, 3
	name := func(i int) string { return fmt.Sprintf("customer-%03d", i) }
	keys := make([]event.Key, groups*each)
	for i := range keys {
		keys[i] = key(strconv.Itoa(i))
	}
	require.NoError(s, s.update(s.Context(), keys, func(i int, _ []byte, _ time.Time) (*event.Row, error) {
		return new(inGroup(event.WaitingLane, name(i%groups), i)), nil
	}))
	var want, got []string
	for i := range groups {
		want = append(want, name(i))
	}
	for page := s.groups(event.WaitingLane, "", 64); len(page) > 0 && len(got) <= groups; {
		require.Len(s, page, min(64, groups-len(got)))
		got = append(got, page...)
		page = s.groups(event.WaitingLane, got[len(got)-1], 64)
	}
	require.Equal(s, want, got)
	require.Equal(s, want, s.groups(event.WaitingLane, "", 2*groups))
}

func (s suite) moveBetweenGroups() {
	first := inGroup(event.WaitingLane, "a", 0)
	first.Payload = []byte("payload")
	s.put(key("moves"), first)
	s.put(key("stays"), inGroup(event.WaitingLane, "a", 1))
	for _, step := range []struct {
		group  string
		groups []string
	}{{"b", []string{"a", "b"}}, {"", []string{"a"}}, {"c", []string{"a", "c"}}} {
		s.put(key("moves"), inGroup(event.WaitingLane, step.group, 0))
		require.Equal(s, step.groups, s.groups(event.WaitingLane, "", 10))
		require.Equal(s, []string{"moves"}, ids(s.scan(event.Range{Lane: event.WaitingLane, Group: step.group})))
		require.Equal(s, []string{"stays"}, ids(s.scan(event.Range{Lane: event.WaitingLane, Group: "a"})))
		require.Equal(s, first.Payload, s.payload(key("moves")))
		require.EqualValues(s, 2, s.count().Rows[event.WaitingLane])
	}
	s.put(key("moves"), inLane(event.QueuedLane, 0))
	s.put(key("stays"), event.Row{})
	require.Empty(s, s.groups(event.WaitingLane, "", 10))
}

// model makes random writes, and compares the store with a map after each.
func (s suite) model() {
	random := rand.New(rand.NewPCG(2, 2))
	groups := []string{"", "", "a", "b"}
	rows := map[string]event.Row{}
	for range 400 {
		id := strconv.Itoa(random.IntN(12))
		row := inGroup(event.Lane(random.IntN(int(event.Lanes))), groups[random.IntN(len(groups))], random.IntN(20))
		if row.Lane != event.NoLane && random.IntN(3) == 0 {
			row.Payload = []byte(strings.Repeat(id, 1+random.IntN(50)))
		}
		if random.IntN(8) == 0 {
			row = event.Row{}
		}
		s.put(key(id), row)
		if row.Lane != event.NoLane && row.Payload == nil {
			row.Payload = rows[id].Payload
		}
		rows[id] = row
		require.Equal(s, row.Payload, s.payload(key(id)))
		s.compareLane(rows, event.Range{
			Lane: event.Lane(1 + random.IntN(int(event.Lanes)-1)), Group: groups[random.IntN(len(groups))], Reverse: random.IntN(2) == 0,
		})
		s.compareCounts(rows)
	}
	for id := range rows {
		s.put(key(id), event.Row{})
	}
	s.compareCounts(nil)
}

func (s suite) compareLane(rows map[string]event.Row, r event.Range) {
	var places []event.Place
	groups := []string{}
	for id, row := range rows {
		if row.Lane == r.Lane && row.Group == r.Group {
			places = append(places, event.Place{Due: row.Due, ID: id})
		}
		if row.Lane == r.Lane && row.Group != "" {
			groups = append(groups, row.Group)
		}
	}
	slices.SortFunc(places, func(a, b event.Place) int { return cmp.Or(a.Due.Compare(b.Due), cmp.Compare(a.ID, b.ID)) })
	if r.Reverse {
		slices.Reverse(places)
	}
	require.Equal(s, ids(places), ids(s.scan(r)), "%+v", r)
	slices.Sort(groups)
	require.Equal(s, slices.Compact(groups), s.groups(r.Lane, "", 10))
}

func (s suite) compareCounts(rows map[string]event.Row) {
	var want event.Counts
	for _, row := range rows {
		if row.Lane != event.NoLane {
			want.Rows[row.Lane]++
			want.Bytes += int64(len(row.Payload))
		}
	}
	require.Equal(s, want, s.count())
	all, err := s.store.Counts(s.Context(), "")
	require.NoError(s, err)
	require.Equal(s, want, all["ns"])
	require.Len(s, all, int(min(want.Events(), 1)))
}

func (s suite) manyNamespaces() {
	keys, want := make([]event.Key, 3000), map[string]event.Counts{}
	laneOf := func(i int) event.Lane { return event.Lane(1 + i%int(event.Lanes-1)) }
	for i := range keys {
		keys[i] = event.Key{Namespace: fmt.Sprint("tenant/", i/2), ID: strconv.Itoa(i)}
		counts := want[keys[i].Namespace]
		counts.Rows[laneOf(i)]++
		counts.Bytes += int64(len(keys[i].ID))
		want[keys[i].Namespace] = counts
	}
	require.NoError(s, s.update(s.Context(), keys, func(i int, _ []byte, _ time.Time) (*event.Row, error) {
		row := inLane(laneOf(i), 0)
		row.Payload = []byte(keys[i].ID)
		return &row, nil
	}))
	for _, prefix := range []string{"", "tenant/", "tenant/14", "tenant/1499", "tenant/%", "tenant/*", "t\x00", "\xff"} {
		got, err := s.store.Counts(s.Context(), prefix)
		require.NoError(s, err)
		some := maps.Clone(want)
		maps.DeleteFunc(some, func(namespace string, _ event.Counts) bool { return !strings.HasPrefix(namespace, prefix) })
		require.Equal(s, some, got, "prefix %q", prefix)
	}
}

func (s suite) repairNothing() {
	row := inGroup(event.WaitingLane, "g", 0)
	row.Payload = []byte("payload")
	for _, id := range []string{"deleted", "moved", "stays"} {
		s.put(key(id), row)
	}
	list := event.Range{Namespace: "ns", Lane: event.WaitingLane, Group: "g"}
	places := s.scan(list)
	s.put(key("deleted"), event.Row{})
	s.put(key("moved"), inGroup(event.WaitingLane, "g", 1))

	require.NoError(s, s.store.Repair(s.Context(), list, places))
	require.Equal(s, []string{"stays", "moved"}, ids(s.scan(list)))
	require.Nil(s, s.get(key("deleted")))
	require.Equal(s, row.Record, s.get(key("stays")))
	require.Equal(s, row.Payload, s.payload(key("moved")))
	counts, err := s.store.Counts(s.Context(), "")
	require.NoError(s, err)
	require.Equal(s, event.Counts{Rows: [event.Lanes]int64{event.WaitingLane: 2}, Bytes: 14}, counts["ns"])
}
