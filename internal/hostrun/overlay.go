package hostrun

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"mcpctl/internal/hosts"
	"mcpctl/internal/safefile"
)

// lay builds an overlay in dir.
func lay(overlay *hosts.Overlay, dir string) error {
	for name, data := range overlay.Files {
		if err := safefile.WriteCache(filepath.Join(dir, overlay.Folder, name), data); err != nil {
			return err
		}
	}
	var err error
	for _, name := range append([]string{overlay.Folder}, overlay.Siblings...) {
		err = errors.Join(err, linkMissing(filepath.Join(overlay.Base, name), filepath.Join(dir, name)))
	}
	return err
}

// linkMissing links to whatever is in saved and not in standIn.
func linkMissing(saved, standIn string) error {
	if _, err := os.Stat(saved); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if info, err := os.Lstat(standIn); err != nil {
		return os.Symlink(saved, standIn)
	} else if !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(saved)
	for _, entry := range entries {
		err = errors.Join(err, linkMissing(filepath.Join(saved, entry.Name()), filepath.Join(standIn, entry.Name())))
	}
	return err
}

// lift removes an overlay, after moving what the host has saved there, such as
// a login, to where it would have gone. What cannot be moved stays in dir.
func lift(overlay *hosts.Overlay, dir string) error {
	for name := range overlay.Files {
		_ = os.Remove(filepath.Join(dir, overlay.Folder, name))
	}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		name, _ := filepath.Rel(dir, path)
		saved := safefile.RealPath(filepath.Join(overlay.Base, name))
		return errors.Join(os.MkdirAll(filepath.Dir(saved), 0o700), os.Rename(path, saved))
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
