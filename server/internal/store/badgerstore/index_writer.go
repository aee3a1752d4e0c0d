package badgerstore

import (
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

// A transaction is committed before it passes either size, unless it has just one value.
const (
	// Badger holds a processor for as long as it writes a transaction, so a long one would delay calls.
	transactionKeys = 1024
	// Badger's limit is 15% of a memtable.
	transactionBytes = 768 << 10
)

// maxFlushWait is the longest that a transaction waits for Badger to flush a memtable.
const maxFlushWait = 100 * time.Millisecond

// indexWriter spreads any number of writes over transactions. After an error it does nothing, and finish returns the error.
type indexWriter struct {
	index *index
	space *space
	// nextIsDue holds a value while more writes are waiting for this writer to finish.
	nextIsDue   <-chan struct{}
	txn         *badger.Txn
	keys, bytes int
	err         error
}

// put sets a key, or deletes it if value is nil. A key whose expiresAt is zero never expires.
func (w *indexWriter) put(key, value []byte, expiresAt uint64) {
	if w.keys >= transactionKeys || w.bytes+len(key)+len(value) > transactionBytes {
		if w.err == nil {
			w.err = w.space.prepareIndexLog(w.logAfterFlush())
		}
		w.commit()
	}
	if w.err != nil {
		return
	}
	if w.txn == nil {
		w.txn = w.index.db.NewTransactionAt(w.index.lastVersion, true)
	}
	if value == nil {
		w.index.tombstones.Add(1)
		w.err = w.txn.Delete(key)
	} else {
		w.err = w.txn.SetEntry(&badger.Entry{Key: key, Value: value, ExpiresAt: expiresAt})
	}
	w.keys, w.bytes = w.keys+1, w.bytes+len(key)+len(value)
}

// logAfterFlush returns the path of Badger's current log, or "" if it finds none. An older log means
// that Badger is flushing a memtable, which takes one processor. Unless more writes are waiting,
// logAfterFlush first lets that finish, because writing meanwhile would take a second processor from calls.
func (w *indexWriter) logAfterFlush() string {
	for deadline := time.Now().Add(maxFlushWait); ; time.Sleep(5 * time.Millisecond) {
		logs := filesOf(w.index.db.Opts().Dir, ".mem")
		if len(logs) == 0 {
			return ""
		}
		if len(logs) == 1 || len(w.nextIsDue) > 0 || time.Now().After(deadline) {
			return logs[len(logs)-1]
		}
	}
}

// commit returns once the writes so far are synced.
func (w *indexWriter) commit() {
	if w.txn == nil {
		return
	}
	if w.err == nil {
		w.err = w.space.ensureIndexSpace()
	}
	if w.err == nil {
		w.index.lastVersion++
		w.err = w.txn.CommitAt(w.index.lastVersion, nil)
	}
	w.txn.Discard()
	w.txn, w.keys, w.bytes = nil, 0, 0
}

// finish makes the writes durable, and only then a checkpoint that vouches for them.
func (w *indexWriter) finish(end journal.Position) (checkpoint, error) {
	w.commitDurably()
	w.put(checkpointKey, encodeCheckpoint(end), 0)
	w.commitDurably()
	return checkpoint{position: end, version: w.index.lastVersion}, w.err
}

// commitDurably adds what Badger leaves out: syncing the names of its new files and, on macOS, the drive's cache.
func (w *indexWriter) commitDurably() {
	if w.commit(); w.err == nil {
		w.err = journal.SyncPath(w.index.db.Opts().Dir)
	}
}
