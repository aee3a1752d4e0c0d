package journal

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// reserveBlocks gives the start of a file its disk blocks, where the filesystem can.
func reserveBlocks(file *os.File, size int64) error {
	err := retryInterrupted(func() error { return unix.Fallocate(int(file.Fd()), 0, 0, size) })
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return os.NewSyscallError("fallocate", err)
}

// syncData is like file.Sync, but does not wait for the modification time to be written.
func syncData(file *os.File) error {
	return os.NewSyscallError("fdatasync", retryInterrupted(func() error { return unix.Fdatasync(int(file.Fd())) }))
}

// dropCache asks Linux to forget what it has cached of a file. Reading a file from
// end to end caches it in large units, and each small write to one would then sync it whole.
func dropCache(file *os.File) {
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) // It is only advice.
}

// CacheInSmallPages has Linux cache the start of a file a page at a time. The faults of a memory
// map would cache it in large units, and each small write to one would then sync it whole.
func CacheInSmallPages(file *os.File, size int64) {
	const step = 128 << 10 // Linux cuts a request down to the device's read-ahead, which is seldom less than this.
	for offset := int64(0); offset < size; offset += step {
		_ = unix.Fadvise(int(file.Fd()), offset, step, unix.FADV_WILLNEED) // It is only advice.
	}
}

func retryInterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
