//go:build !linux

package journal

import "os"

// reserveBlocks does nothing here, so a full disk shows only when the blocks are written.
func reserveBlocks(*os.File, int64) error { return nil }

// syncData uses F_FULLFSYNC on macOS, where nothing less reaches the disk.
func syncData(file *os.File) error { return file.Sync() }

// dropCache is needed only on Linux.
func dropCache(*os.File) {}

// CacheInSmallPages is needed only on Linux.
func CacheInSmallPages(*os.File, int64) {}
