package badgerstore

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/tidwall/btree"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

const (
	// Badger builds each table in a pooled buffer of twice tableSize, a dozen at a time, and those
	// buffers are most of its memory. A memtable's table fits in one, so that none of them grows.
	tableSize    = 4 << 20
	memTableSize = 7 << 20 // Never lower it: Badger cannot replay a log into a smaller memtable.
	// Smaller values than this stay out of Badger's value log.
	valueThreshold = 1 << 20
)

// index is the Badger database. Its transactions are numbered here, without gaps,
// so that verifyBadger can tell when one is lost.
type index struct {
	db *badger.DB
	// latest reads the newest version of everything, without waiting for a
	// commit in flight as Badger's own transactions would.
	latest *badger.Txn
	// lastVersion is the number of the last transaction.
	lastVersion uint64
	// checkpoints has the versions of the checkpoints since the last one in the tables, oldest first.
	checkpoints []uint64
	// tombstones counts the deletions since the last full compaction.
	tombstones atomic.Int64
}

func badgerOptions(dir string) badger.Options {
	defaults := badger.DefaultOptions(dir)
	defaults.TableSizeMultiplier = 1
	return defaults.
		WithMetricsEnabled(false).
		// DB.Sync would cover only the newest of Badger's logs.
		WithSyncWrites(true).
		WithDetectConflicts(false).
		WithMemTableSize(memTableSize).
		WithNumMemtables(2).
		WithNumCompactors(2).
		WithBaseTableSize(tableSize).
		// A large first level and base level mean fewer rewrites of each row.
		WithNumLevelZeroTables(10).
		WithNumLevelZeroTablesStall(30).
		WithBaseLevelSize(64 << 20).
		// Hashed keys do not compress, and the page cache already holds the tables.
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithValueThreshold(valueThreshold).
		WithValueLogFileSize(valueThreshold).
		WithChecksumVerificationMode(options.OnBlockRead).
		WithVerifyValueChecksum(true)
}

// openIndex opens the database in dir, which verifyBadger has passed, or creates it.
func openIndex(dir string, log *slog.Logger) (*index, error) {
	for _, path := range filesOf(dir, ".mem", ".vlog", badger.ManifestFilename) {
		if err := recoverLog(path); err != nil {
			return nil, err
		}
	}
	db, err := badger.OpenManaged(badgerOptions(dir).WithLogger(badgerLogger{log}))
	if err != nil {
		return nil, err
	}
	// Badger has made new logs without syncing them or the directory's own name.
	for _, path := range append(filesOf(dir, ".mem", ".vlog"), dir, filepath.Dir(dir)) {
		if err := journal.SyncPath(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, errors.Join(err, db.Close())
		}
	}
	return newIndex(db), nil
}

func newIndex(db *badger.DB) *index {
	return &index{db: db, latest: db.NewTransactionAt(math.MaxUint64, false), lastVersion: db.MaxVersion(), checkpoints: []uint64{0}}
}

// recoverLog deals with what a killed process leaves of one of Badger's logs. Badger will
// not open an empty one. Any other may end in a checkpoint that reached only the page cache.
func recoverLog(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return os.Remove(path)
	}
	return journal.SyncPath(path)
}

// lastCheckpointInTables returns the version that recovery would fall back to if Badger's logs were lost.
func (x *index) lastCheckpointInTables() uint64 {
	var flushed uint64
	for _, table := range x.db.Tables() {
		flushed = max(flushed, table.MaxVersion)
	}
	for len(x.checkpoints) > 1 && x.checkpoints[1] <= flushed {
		x.checkpoints = x.checkpoints[1:]
	}
	return x.checkpoints[0]
}

// readTotals returns the namespaces' counts and the segments' usage, as they were at a version.
func (x *index) readTotals(version uint64) (*btree.Map[string, event.Counts], map[uint32]segmentUsage, error) {
	txn := x.db.NewTransactionAt(version, false)
	defer txn.Discard()
	counts, segments := &btree.Map[string, event.Counts]{}, map[uint32]segmentUsage{}
	err := errors.Join(
		eachValue(txn, countsKind, func(namespace, value []byte) error {
			c, ok := decodeCounts(value)
			if !ok {
				return errBadValue
			}
			counts.Load(string(namespace), c)
			return nil
		}),
		eachValue(txn, segmentKind, func(number, value []byte) error {
			usage, ok := decodeUsage(value)
			if !ok {
				return errBadValue
			}
			segments[binary.BigEndian.Uint32(number)] = usage
			return nil
		}),
	)
	return counts, segments, err
}

// get returns a copy of the key's value, which is nil only if there is no such key.
func get(txn *badger.Txn, key []byte) ([]byte, error) {
	item, err := txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return item.ValueCopy([]byte{})
}

// each visits the live keys of one kind, in order.
func each(txn *badger.Txn, kind byte, visit func(*badger.Item) error) error {
	it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte{kind}})
	defer it.Close()
	for it.Rewind(); it.Valid(); it.Next() {
		if err := visit(it.Item()); err != nil {
			return err
		}
	}
	return nil
}

// eachValue is like each. It passes the key without its kind, and a copy of the value.
func eachValue(txn *badger.Txn, kind byte, visit func(name, value []byte) error) error {
	return each(txn, kind, func(item *badger.Item) error {
		value, err := item.ValueCopy([]byte{})
		if err != nil {
			return err
		}
		return visit(item.Key()[1:], value)
	})
}

// badgerLogger passes on what Badger has to say when something is wrong.
type badgerLogger struct{ log *slog.Logger }

func (l badgerLogger) Errorf(format string, args ...any) {
	l.log.Error("badger", "detail", strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (l badgerLogger) Warningf(format string, args ...any) {
	l.log.Warn("badger", "detail", strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (badgerLogger) Infof(string, ...any)  {}
func (badgerLogger) Debugf(string, ...any) {}
