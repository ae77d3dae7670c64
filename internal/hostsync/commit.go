package hostsync

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync"

	"mcpctl/internal/app"
	"mcpctl/internal/hosts"
	"mcpctl/internal/rawjson"
	"mcpctl/internal/safefile"
)

// Plans works out the syncs of several hosts. If one cannot be done, none is.
func Plans(a *app.App, view *app.View, list []*hosts.Host, options Options) ([]*Plan, error) {
	plans, from := make([]*Plan, len(list)), newSource(a, view)
	return plans, each(len(list), func(i int) (err error) {
		plans[i], err = from.plan(list[i], options)
		return err
	})
}

// Apply works out the syncs and writes them, one sync at a time for a user.
func Apply(a *app.App, view *app.View, list []*hosts.Host, options Options) ([]*Plan, error) {
	unlock, err := a.Locks.Lock(storesOf(a))
	if err != nil {
		return nil, err
	}
	defer unlock()
	plans, err := Plans(a, view, list, options)
	if err != nil {
		return nil, err
	}
	return plans, each(len(plans), func(i int) error { return plans[i].commit() })
}

func each(n int, work func(i int) error) error {
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { errs[i] = work(i) })
	}
	group.Wait()
	return errors.Join(errs...)
}

// commit writes the backups, the files and then the record. If any of that
// fails it puts the files back.
func (p *Plan) commit() (err error) {
	mode := safefile.Private
	if p.options.Project {
		mode = safefile.Shared
	}
	written := 0
	defer func() {
		for _, file := range p.Files[:written] {
			if err != nil && file.Changed() {
				_ = swap(file.Path, file.after, file.before, mode)
			}
		}
	}()
	for ; written < len(p.Files); written++ {
		if err := p.write(written, mode); err != nil {
			return err
		}
	}
	if err := p.saveRecord(); err != nil {
		return err
	}
	p.removeFolders()
	return nil
}

// write starts afresh from whatever the host has written in the meantime.
func (p *Plan) write(i int, mode os.FileMode) (err error) {
	const mostTries = 20
	for tries := 1; p.Files[i].Changed(); tries++ {
		file := p.Files[i]
		if err := p.store.backUp(file.next.Before, file.before); err != nil {
			return err
		}
		if err = swap(file.Path, file.before, file.after, mode); !errors.Is(err, safefile.ErrChanged) || tries == mostTries {
			return err
		}
		if file, err = p.edit(file.Path); err != nil {
			return err
		}
		p.Files[i] = file
	}
	return nil
}

func (p *Plan) saveRecord() error {
	if p.options.Mode == Undo {
		return p.saveUndone()
	}
	p.next.Version, p.next.Previous, p.next.Backups, p.next.Files = formatVersion, p.last.Previous, p.last.Backups, map[string]*fileRecord{}
	for _, file := range p.Files {
		// A sync that changes no file is no step to undo, and keeps the last one's backups.
		if last := p.last.Files[file.Path]; last != nil && !p.Changed() {
			file.next.Original, file.next.Before, file.next.Written, file.next.Touched = last.Original, last.Before, last.Written, last.Touched
			p.next.Files[file.Path] = &file.next
		} else if file.Changed() || !file.next.isEmpty() {
			p.next.Files[file.Path] = &file.next
		}
	}
	if p.Changed() {
		p.next.follow(p.last, digest(p.lastText))
		if err := p.store.backUp(p.next.Previous, p.lastText); err != nil {
			return err
		}
	} else if bytes.Equal(bytes.TrimSpace(p.lastText), rawjson.Marshal(p.next)) || p.lastText == nil && p.options.Mode == Remove {
		return nil
	}
	defer p.store.prune(p.next)
	return p.store.write(p.next)
}

// saveUndone goes back to the earlier record, with what has had to stay.
func (p *Plan) saveUndone() error {
	files := map[string]*fileRecord{}
	for _, file := range p.Files {
		earlier := p.next.Files[file.Path]
		switch {
		case earlier != nil && digest(file.after) == earlier.Written:
			files[file.Path] = earlier
		case earlier != nil:
			file.next.Original, file.next.Before, file.next.Written, file.next.Touched = earlier.Original, earlier.Before, earlier.Written, true
			files[file.Path] = &file.next
		case !file.next.isEmpty():
			file.next.Touched, files[file.Path] = true, &file.next
		}
	}
	if p.next.Files = files; len(files) == 0 && p.last.Previous == "" {
		return os.RemoveAll(string(p.store))
	}
	return p.store.write(p.next)
}

// removeFolders takes away those that we made for a file that has gone, if they are empty.
func (p *Plan) removeFolders() {
	var folders []string
	for _, file := range p.Files {
		if last := p.last.Files[file.Path]; last != nil && file.after == nil {
			folders = append(folders, last.Folders...)
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Backward(folders) {
		_ = os.Remove(folder)
	}
}
