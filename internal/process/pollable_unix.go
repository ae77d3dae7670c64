//go:build unix

package process

import (
	"io/fs"
	"os"
	"syscall"
)

// Pollable returns standard input in a form that Go's poller reads, if it is a
// pipe or socket of its own. A goroutine that waits on it then ties up no
// thread, which saves a thread switch on each message.
func Pollable(in, out *os.File) (file *os.File, restore func()) {
	inInfo, inErr := in.Stat()
	outInfo, outErr := out.Stat()
	if inErr != nil || outErr != nil || inInfo.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || os.SameFile(inInfo, outInfo) {
		return in, func() {}
	}
	fd := int(in.Fd())
	if syscall.SetNonblock(fd, true) != nil {
		return in, func() {}
	}
	return os.NewFile(uintptr(fd), in.Name()), func() { _ = syscall.SetNonblock(fd, false) }
}
