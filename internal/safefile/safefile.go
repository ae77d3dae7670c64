// Package safefile changes files so that readers see the old content or the
// new, and no writer's change is lost.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mcpctl/internal/textfile"
	"mcpctl/pkg/problem"
)

// Modes for new files. An existing file keeps its own.
const (
	Private fs.FileMode = 0o600
	Shared  fs.FileMode = 0o644
)

// ErrChanged is a write that was dropped so as not to undo someone else's.
var ErrChanged = errors.New("another program changed it meanwhile")

// Update replaces a file's content with change's result, under the file's
// lock. A missing file reads as nil, and an unchanged one is not written.
// Programs that ignore the lock may write meanwhile; change then runs again.
func (l Locks) Update(path string, mode fs.FileMode, change func(old []byte) ([]byte, error)) error {
	unlock, err := l.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	for range 10 {
		old, err := ReadOrNil(path)
		if err != nil {
			return err
		}
		updated, err := change(old)
		if err != nil {
			return err
		}
		if err := Swap(path, old, updated, mode); !errors.Is(err, ErrChanged) {
			return err
		}
	}
	return writeError(path, ErrChanged)
}

// Swap replaces a file that still holds old, and fails with ErrChanged if it
// does not. The caller holds the lock.
func Swap(path string, old, updated []byte, mode fs.FileMode) error {
	if bytes.Equal(old, updated) {
		return nil
	}
	return replace(path, updated, mode, func(temp *os.File) error {
		if err := temp.Sync(); err != nil {
			return err
		}
		if now, err := ReadOrNil(path); err != nil || !bytes.Equal(now, old) {
			return ErrChanged
		}
		return nil
	})
}

// Write replaces a file in one step and flushes it to disk. It takes no lock.
func Write(path string, data []byte, mode fs.FileMode) error {
	return replace(path, data, mode, (*os.File).Sync)
}

// WriteCache is Write without the flush, for private files that can be rebuilt.
func WriteCache(path string, data []byte) error {
	return replace(path, data, Private, func(*os.File) error { return nil })
}

// ReadOrNil reads a file that need not exist.
func ReadOrNil(path string) (data []byte, err error) {
	err = whenFree(func() (err error) {
		data, err = textfile.Read(path)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func replace(path string, data []byte, mode fs.FileMode, beforeRename func(*os.File) error) error {
	target := RealPath(path)
	dirMode := fs.FileMode(0o755)
	if mode == Private {
		dirMode = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(target), dirMode); err != nil {
		return writeError(path, err)
	}
	temp, err := os.CreateTemp(filepath.Dir(target), "."+filepath.Base(target)+".tmp*")
	if err != nil {
		return writeError(path, err)
	}
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
		keepAccess(temp, target, info)
	}
	err = temp.Chmod(mode)
	if err == nil {
		_, err = temp.Write(data)
	}
	if err == nil {
		err = beforeRename(temp)
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = whenFree(func() error { return os.Rename(temp.Name(), target) })
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return writeError(path, err)
	}
	return nil
}

// whenFree tries again for about a second while another process is in the way.
func whenFree(use func() error) error {
	err := use()
	for wait := time.Millisecond; isBusy(err) && wait < time.Second; wait *= 2 {
		time.Sleep(wait)
		err = use()
	}
	return err
}

func writeError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("%s: %w", pathErr.Op, pathErr.Err)
	}
	return problem.Invalidf("cannot write %s: %w", path, err).
		WithHint("the file is as it was; check the folder's permissions and free space, then try again")
}

// RealPath follows symbolic links as far as they lead, to a file that need
// not exist, so that writing there keeps the links.
func RealPath(path string) string {
	for range 40 {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		dir := filepath.Dir(path)
		if dir == path {
			break
		}
		dir = RealPath(dir)
		link, err := os.Readlink(path)
		if err != nil {
			return filepath.Join(dir, filepath.Base(path))
		}
		if path = link; !filepath.IsAbs(link) {
			path = filepath.Join(dir, link)
		}
	}
	return path
}
