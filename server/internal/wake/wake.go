// Package wake tells goroutines that what they wait for has changed: a namespace, or a worker's queue.
package wake

import (
	"hash/crc32"
	"sync"
)

// Board lets goroutines wait for a namespace to change. Namespaces share a fixed number of slots, so
// watching one that is never written costs no memory. The zero Board is ready.
type Board struct {
	mu    sync.Mutex
	slots [1024]chan struct{}
}

// Watch returns a channel that the next Wake of the namespace closes.
func (b *Board) Watch(namespace string) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	slot := b.slot(namespace)
	if *slot == nil {
		*slot = make(chan struct{})
	}
	return *slot
}

// Wake wakes those who watch the namespace. The empty namespace wakes every watcher.
func (b *Board) Wake(namespace string) {
	if namespace == "" {
		b.wakeAll()
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if slot := b.slot(namespace); *slot != nil {
		close(*slot)
		*slot = nil
	}
}

func (b *Board) wakeAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, slot := range b.slots {
		if slot != nil {
			close(slot)
			b.slots[i] = nil
		}
	}
}

func (b *Board) slot(namespace string) *chan struct{} {
	return &b.slots[crc32.ChecksumIEEE([]byte(namespace))%uint32(len(b.slots))]
}
