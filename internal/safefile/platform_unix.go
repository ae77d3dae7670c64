//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// keepAccess stops a write under sudo from handing the user's file to root.
func keepAccess(temp *os.File, _ string, original fs.FileInfo) {
	if stat, ok := original.Sys().(*syscall.Stat_t); ok {
		_ = temp.Chown(int(stat.Uid), int(stat.Gid))
	}
}

func isBusy(error) bool { return false }
