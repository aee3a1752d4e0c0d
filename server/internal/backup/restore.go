package backup

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
)

// One Update takes up to this many rows, or about this many bytes.
const (
	batchRows  = 2048
	batchBytes = 4 << 20
)

// marker is the row that a restore writes first and deletes last. Its record is
// the backup's checksum.
var marker = event.Key{Namespace: "\x00restore", ID: "unfinished"}

// ErrUnfinished refuses a half-restored store, which would treat handled events as new.
var ErrUnfinished = fault.New(fault.StoreUnavailable,
	"the store holds only part of a backup; run `hookseal restore` to its end, with the same file")

var (
	errNotEmpty    = errors.New("the store already holds events; restore into a new data directory, an empty Redis or a new PostgreSQL schema")
	errOtherBackup = errors.New("the store holds part of another backup; finish with that file, or restore into a new data directory, an empty Redis or a new PostgreSQL schema")
	errChanged     = errors.New("the file changed while it was being restored")
)

// CheckFinished returns ErrUnfinished if a restore has begun on the store and not ended.
func CheckFinished(ctx context.Context, store event.Store) error {
	found, err := store.Get(ctx, []event.Key{marker}).Wait(ctx)
	if err == nil && found.Records[0] != nil {
		return ErrUnfinished
	}
	return err
}

// File is a backup that has been read to its end and found undamaged.
type File struct {
	file io.ReadSeeker
	contents
}

// Check reads a whole backup.
func Check(ctx context.Context, file io.ReadSeeker) (*File, error) {
	f := &File{file: file}
	var err error
	if f.contents, err = f.read(func(event.Key, event.Row) error { return ctx.Err() }); err != nil {
		return nil, err
	}
	return f, nil
}

// Taken is when the backup began.
func (f *File) Taken() time.Time { return f.taken }

// Events is the number of events in the backup.
func (f *File) Events() uint64 { return f.events }

func (f *File) read(visit func(event.Key, event.Row) error) (contents, error) {
	if _, err := f.file.Seek(0, io.SeekStart); err != nil {
		return contents{}, errors.New("it has to be read twice, so it cannot be a pipe; save it as a file")
	}
	return read(f.file, visit)
}

// Restore fills a store that is empty, or in which a restore of this same file
// was cut short. It calls progress with the number of events restored so far.
func (f *File) Restore(ctx context.Context, store event.Store, progress func(events uint64)) error {
	if err := f.mark(ctx, store); err != nil {
		return err
	}
	// A backup may hold a key twice, but the keys of one Update must be distinct.
	rows := map[event.Key]*event.Row{}
	var size int
	var events uint64
	again, err := f.read(func(key event.Key, row event.Row) error {
		rows[key] = &row
		size += len(key.ID) + len(row.Record) + len(row.Payload)
		if isEvent(key) {
			events++
		}
		if len(rows) < batchRows && size < batchBytes {
			return nil
		}
		err := put(ctx, store, rows)
		clear(rows)
		size = 0
		progress(events)
		return err
	})
	if err != nil {
		return err
	}
	if !bytes.Equal(again.sum, f.sum) {
		return errChanged
	}
	if err := put(ctx, store, rows); err != nil {
		return err
	}
	return put(ctx, store, map[event.Key]*event.Row{marker: {}})
}

// mark writes the marker, unless the store holds events or part of another backup.
func (f *File) mark(ctx context.Context, store event.Store) error {
	occupied := store.Walk(ctx, func(event.Key, event.Row) error { return errNotEmpty })
	return store.Update(ctx, []event.Key{marker}, func(_ int, record []byte, _ time.Time) (*event.Row, error) {
		switch {
		case bytes.Equal(record, f.sum):
			return nil, nil
		case record != nil:
			return nil, errOtherBackup
		case occupied != nil:
			return nil, occupied
		default:
			return &event.Row{Record: f.sum}, nil
		}
	}).Wait(ctx)
}

// put stores the rows that have not expired since the backup.
func put(ctx context.Context, store event.Store, rows map[event.Key]*event.Row) error {
	keys := slices.Collect(maps.Keys(rows))
	return store.Update(ctx, keys, func(i int, _ []byte, now time.Time) (*event.Row, error) {
		if row := rows[keys[i]]; row.Expires.IsZero() || row.Expires.After(now) {
			return row, nil
		}
		return nil, nil
	}).Wait(ctx)
}
