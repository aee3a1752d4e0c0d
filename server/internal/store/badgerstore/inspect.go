package badgerstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"

	"github.com/hookseal/hookseal/server/internal/event"
)

// Inspect verifies a directory that no server is using, and lets read look at
// its rows. It changes nothing, not even what a crash left. read must not write.
func Inspect(ctx context.Context, dir string, read func(event.Store) error) error {
	if err := inspect(ctx, dir, read); err != nil {
		return fmt.Errorf("data directory %s: %w", dir, err)
	}
	return nil
}

func inspect(ctx context.Context, dir string, read func(event.Store) error) error {
	if info, err := os.Stat(filepath.Join(dir, formatFile)); err != nil || info.Size() == 0 {
		return errors.Join(errors.New("it holds no Hookseal data; name the directory that `serve` uses"), err)
	}
	lock, err := lockAlone(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := checkFormat(dir); err != nil {
		return err
	}
	logs, err := verify(ctx, dir)
	if err != nil {
		return err
	}
	view, err := os.MkdirTemp("", "hookseal-check")
	if err != nil {
		return err
	}
	defer os.RemoveAll(view)
	if err := linkView(dir, view, logs); err != nil {
		return err
	}
	s := &Store{log: slog.New(slog.DiscardHandler)}
	if s.db, err = badger.OpenManaged(badgerOptions(view).WithReadOnly(true).WithLogger(nil)); err != nil {
		return err
	}
	defer s.db.Close()
	if err := s.load(); err != nil {
		return err
	}
	return read(s)
}

// linkView fills view with links to dir's files, but with copies of the whole
// part of each write-ahead log: Badger opens no others without repairing them.
func linkView(dir, view string, logs map[string]int) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		path, link := filepath.Join(dir, file.Name()), filepath.Join(view, file.Name())
		if info, statErr := file.Info(); statErr != nil || info.Size() == 0 {
			err = errors.Join(err, statErr)
		} else if length, isLog := logs[path]; isLog {
			data, readErr := os.ReadFile(path)
			err = errors.Join(err, readErr, os.WriteFile(link, data[:min(length, len(data))], 0o600))
		} else {
			target, absErr := filepath.Abs(path)
			err = errors.Join(err, absErr, os.Symlink(target, link))
		}
	}
	return err
}
