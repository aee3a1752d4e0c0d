package badgerstore

import "sync"

// generationBytes is the size of each half of recent.
const generationBytes = 1 << 20

// recent holds the rows that are likely to be read next: those just written,
// whose leases will be completed, and those at the head of a queue. Finding one
// in Badger takes a search of every memtable and level.
//
// Every commit passes through it, so what it holds is never stale.
type recent struct {
	mu         sync.Mutex
	young, old map[hash]stored
	bytes      int // in young
	generation int
}

// stored is a row's value as Badger has it. A nil value is a deleted row.
type stored struct {
	value   []byte
	expires uint64
}

func (r *recent) get(h hash) (s stored, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.find(h)
}

func (r *recent) find(h hash) (s stored, ok bool) {
	if s, ok = r.young[h]; !ok {
		s, ok = r.old[h]
	}
	return s, ok
}

func (r *recent) put(h hash, s stored) {
	if r.young == nil || r.bytes > generationBytes {
		r.young, r.old, r.bytes = make(map[hash]stored, len(r.young)), r.young, 0
		r.generation++
	}
	r.young[h] = s
	r.bytes += len(s.value) + 64
}

// add must follow the commit and precede the unlocking of its rows.
func (r *recent) add(writes []write) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range writes {
		r.put(writes[i].hash, stored{writes[i].value, writes[i].expires})
	}
}

// offers must come before a scan, which may then offer the rows that it meets.
// One that has been written since is held here already, and stands, unless two
// generations have passed.
func (r *recent) offers() (offer func(hash, stored)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	began := r.generation
	return func(h hash, s stored) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if _, held := r.find(h); !held && r.generation-began < 2 {
			r.put(h, s)
		}
	}
}
