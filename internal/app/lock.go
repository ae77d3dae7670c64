package app

import (
	"path/filepath"

	"mcpctl/internal/lockfile"
	"mcpctl/pkg/config"
)

// LockPath is where the view's lock is, unless named says otherwise.
func (v *View) LockPath(named string) string {
	switch {
	case named != "":
		return named
	case v.Layers.Project != nil:
		return filepath.Join(filepath.Dir(v.Layers.Project.Path), lockfile.Name)
	}
	return filepath.Join(v.Dir, lockfile.Name)
}

// Folders are those that a lock must not depend on.
func (v *View) Folders() lockfile.Folders {
	return lockfile.Folders{Root: v.Context.Root, Home: v.Context.Home}
}

// applyLock has the plan withhold what differs from the lock, if that is asked for.
func (v *View) applyLock(request Request) error {
	if !request.Locked && request.LockFile == "" {
		return nil
	}
	v.LockFile = v.LockPath(request.LockFile)
	lock, err := lockfile.Read(v.LockFile)
	v.Context.Withhold = lock.Withholding(v.Folders())
	return err
}

// LoadShared is Load for what a team shares: where there is a project file, it
// leaves out the user's own layers.
func (a *App) LoadShared(request Request) (*View, error) {
	view, err := a.Load(request)
	if err != nil || view.Layers.Project == nil {
		return view, err
	}
	view.Layers.User, view.Context.Workspace = &config.File{}, ""
	return view, view.Resolve()
}
