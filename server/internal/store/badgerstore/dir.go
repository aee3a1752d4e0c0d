package badgerstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"golang.org/x/sys/unix"
)

// The format file says how everything else in the directory is laid out.
const (
	format     = 2
	formatFile = "HOOKSEAL"
	formatLine = "hookseal data format %d\n"
	lockFile   = "HOOKSEAL.lock"
)

// lockDir makes dir, private to this user, and returns the lock that keeps
// other processes out of it.
func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another with --data", err)
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if info.Mode()&fs.ModeSticky != 0 {
		return nil, errors.New("it is shared between users; give --data a folder inside it")
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make it private (%w); give --data a folder inside it", err)
	}
	return lockAlone(dir)
}

func lockAlone(dir string) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("another hookseal is using it (%w); stop that one, or choose another with --data", err)
	}
	return lock, nil
}

// prepareDir readies a locked directory for Badger.
func prepareDir(dir string) error {
	found, err := checkFormat(dir)
	if err != nil {
		return err
	}
	if _, err := verify(context.Background(), dir); err != nil {
		return err
	}
	if found < format {
		if err := markFormat(dir); err != nil {
			return err
		}
	}
	for _, path := range filesOf(dir, ".mem", ".vlog", badger.ManifestFilename) {
		if err := recoverLog(path); err != nil {
			return err
		}
	}
	return errors.Join(syncPath(dir), syncPath(filepath.Dir(filepath.Clean(dir))))
}

// filesOf returns the paths in dir that have one of the endings, oldest first.
func filesOf(dir string, endings ...string) (paths []string) {
	files, _ := os.ReadDir(dir) // one that cannot be read fails at the next step
	for _, file := range files {
		if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(file.Name(), ending) }) {
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	// Their numbers outgrow their padding.
	slices.SortStableFunc(paths, func(a, b string) int { return len(a) - len(b) })
	return paths
}

// checkFormat returns the directory's format, or 0 if it is new or its first start was cut short.
func checkFormat(dir string) (found int, err error) {
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	if len(text) == 0 {
		return 0, nil
	}
	if _, err := fmt.Sscanf(string(text), formatLine, &found); err != nil {
		return 0, fmt.Errorf("its %s file is damaged; restore a backup into a new directory", formatFile)
	}
	if found > format {
		return 0, fmt.Errorf("a newer Hookseal wrote it (format %d; this one reads up to %d); upgrade hookseal", found, format)
	}
	return found, nil
}

// markFormat overwrites in place, so that no crash leaves an older directory without its file.
func markFormat(dir string) error {
	f, err := os.OpenFile(filepath.Join(dir, formatFile), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, formatLine, format)
	return errors.Join(err, f.Sync(), f.Close())
}

// recoverLog deals with what a killed process leaves of one of Badger's logs.
// Badger will not open an empty one. Any other may end in writes that reached
// the page cache but not the disk, and answers are about to rest on them.
func recoverLog(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return os.Remove(path)
	}
	return syncPath(path)
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
