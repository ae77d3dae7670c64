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
	saved, standIn := filepath.Join(overlay.Base, overlay.Folder), filepath.Join(dir, overlay.Folder)
	if err := os.Mkdir(standIn, 0o700); err != nil {
		return err
	}
	for name, data := range overlay.Files {
		if err := os.WriteFile(filepath.Join(standIn, name), data, safefile.Private); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(saved)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, entry := range entries {
		if overlay.Files[entry.Name()] == nil {
			err = errors.Join(err, os.Symlink(filepath.Join(saved, entry.Name()), filepath.Join(standIn, entry.Name())))
		}
	}
	for _, name := range overlay.Siblings {
		if _, missing := os.Stat(filepath.Join(overlay.Base, name)); missing == nil {
			err = errors.Join(err, os.Symlink(filepath.Join(overlay.Base, name), filepath.Join(dir, name)))
		}
	}
	return err
}

// lift removes an overlay, after moving what the host has saved there, such as
// a login, to where it would have gone. What cannot be moved stays in dir.
func lift(overlay *hosts.Overlay, dir string) error {
	saved, standIn := filepath.Join(overlay.Base, overlay.Folder), filepath.Join(dir, overlay.Folder)
	entries, err := os.ReadDir(standIn)
	for _, entry := range entries {
		from := filepath.Join(standIn, entry.Name())
		if overlay.Files[entry.Name()] != nil {
			_ = os.Remove(from)
		} else if entry.Type()&fs.ModeSymlink == 0 {
			err = errors.Join(err, moveInto(from, filepath.Join(saved, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

// moveInto merges folders, since another run may have made the same one.
func moveInto(from, to string) error {
	if info, err := os.Lstat(from); err != nil || !info.IsDir() {
		return errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(from, safefile.RealPath(to)))
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		err = errors.Join(err, moveInto(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}
